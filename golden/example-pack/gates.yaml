min_accuracy: 0.85
min_accuracy_ci_lower: 0.75
max_ece: 0.1
max_cost_per_case_usd: 0.001
max_p95_latency_ms: 1000
min_coverage_at_precision: {precision: 0.9, min_coverage: 0.8}
per_question:
  refund: {min_accuracy: 0.85}
