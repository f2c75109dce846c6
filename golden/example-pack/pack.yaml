# All of this folder is synthetic. A model wrote the tickets and labelled them. The two recordings
# are seeded random numbers, made to look like answers: they measure no model.
spec: 0
id: example-pack
version: 1.0.0
license: MIT
tested: null
description: Triage the support tickets of an invented bicycle shop.
state:
  description: One message from a customer.
  fields: [message]
questions:
  refund:
    type: noul
    instructions: Does the customer ask for money back?
  team:
    type: choice
    instructions: Which team should answer?
    options:
      billing: Charges, invoices and vouchers.
      delivery: Parcels that are late, lost or sent to the wrong place.
      workshop: Faults, repairs and advice on parts.
      unknown: The message does not say enough, or is for none of these.
  urgency:
    type: score
    instructions: How soon does this need an answer?
    levels: [low, normal, high, unknown]
    level_descriptions:
      low: A question or a remark; nothing has gone wrong.
      normal: Something has gone wrong, but it can wait a few days.
      high: Someone's safety is at risk, or there is a deadline within two days.
      unknown: The message does not say enough.
thresholds:  # a decision below its label's floor, or without one, goes to a person
  refund: {true: 0.9, false: 0.8}
  team: {billing: 0.8, delivery: 0.8, workshop: 0.8}
  urgency: {low: 0.85, normal: 0.8, high: 0.6}
