checker:
  name: floats
  args: {precision: 2}
test_cases:
  - {in: 1.in, out: 1.out, points: 30}
  - points: 70
    batched:
      - {in: 2.in, out: 2.out}
