# Read two integers and print their sum.
type: standard-io@1
limits:
  timeMs: 500
  memoryBytes: 67108864
groups:
  - group: 0
    points: 0
    examples: true
  - group: 1
    points: 40
  - group: 2 # needs 64 bits
    points: 60
