# The problems of one DOMjudge contest. `aj-gateway export domjudge-1` brings them to AlgoJudge.
# See docs/judges/domjudge.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: domjudge-1
    adapter: domjudge
    url: https://contest.example.edu/domjudge
    # The account of a team in that contest.
    username: algojudge
    password_file: domjudge-1.password
    contest: practice
