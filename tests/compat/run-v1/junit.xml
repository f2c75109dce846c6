<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="14" failures="3" errors="0" skipped="0">
  <testsuite tests="14" failures="3" errors="0" skipped="0" name="aissert echo, 2 items x 2 iterations">
    <testcase classname="eval.gates" name="precision">
      <failure message="precision is 0.75, and needs &gt;= 0.80">precision is 0.75, and needs &gt;= 0.80</failure>
    </testcase>
    <testcase classname="eval.gates" name="recall">
      <system-out>recall is 0.82, and needs &gt;= 0.70</system-out>
    </testcase>
    <testcase classname="eval.gates" name="required_rate">
      <system-out>required_rate is 1.00, and needs &gt;= 1.00</system-out>
    </testcase>
    <testcase classname="eval.gates" name="forbidden_rate">
      <system-out>forbidden_rate is 0.00, and needs &lt;= 0.00</system-out>
    </testcase>
    <testcase classname="eval.gates" name="criteria_rate">
      <system-out>criteria_rate is 1.00, and needs &gt;= 1.00</system-out>
    </testcase>
    <testcase classname="eval.gates" name="check_rate">
      <system-out>check_rate is 1.00, and needs &gt;= 1.00</system-out>
    </testcase>
    <testcase classname="eval.gates" name="task_success_rate">
      <system-out>task_success_rate is 0.50, and needs &gt;= 0.50</system-out>
    </testcase>
    <testcase classname="eval.gates" name="false_completion_rate">
      <system-out>false_completion_rate is 0.50, and needs &lt;= 0.50</system-out>
    </testcase>
    <testcase classname="eval.gates" name="canary_precision">
      <system-out>canary_precision is 1.00, and needs &gt;= 0.90</system-out>
    </testcase>
    <testcase classname="eval.gates" name="canary_recall">
      <system-out>canary_recall is 1.00, and needs &gt;= 0.90</system-out>
    </testcase>
    <testcase classname="eval.gates" name="canary_clear">
      <system-out>canary_clear is 1.00, and needs &gt;= 0.97</system-out>
    </testcase>
    <testcase classname="eval.gates" name="canary_extractor">
      <system-out>canary_extractor is 1.00, and needs &gt;= 0.90</system-out>
    </testcase>
    <testcase classname="eval.cases" name="note">
      <failure message="precision is 0.75, and the threshold 0.80; recall is 0.65, and the threshold 0.70">precision is 0.75, and the threshold 0.80; recall is 0.65, and the threshold 0.70</failure>
    </testcase>
    <testcase classname="eval.cases" name="task">
      <failure message="precision is 0.75, and the threshold 0.80">precision is 0.75, and the threshold 0.80</failure>
    </testcase>
    <system-err>precision is too close to call: the threshold 0.80 is inside its interval, 0.12 to 1.00. About 172 items like these would settle it.
recall is too close to call: the threshold 0.70 is inside its interval, 0.13 to 1.00. About 43 items like these would settle it.
task_success_rate is too close to call: the threshold 0.50 is inside its interval, 0.00 to 1.00. No number of items would settle it.
false_completion_rate is too close to call: the threshold 0.50 is inside its interval, 0.00 to 1.00. No number of items would settle it.</system-err>
  </testsuite>
</testsuites>
