name: Sum
type: scoring
validation: custom
validator_flags: lenient
limits:
  memory: 512
