title: Sum
time_limit: 3000
memory_limit: 262144
time_limits:
  2: 4000
scores:
  1: 30
  2: 70
sinol_expected_scores:
  sum1.py:
    points: 30
