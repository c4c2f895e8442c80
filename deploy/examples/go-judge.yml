# A go-judge, which also runs interactors, with Java beside C++ and Python. See docs/judges/go-judge.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: go-judge-1
    adapter: go-judge
    url: http://sandbox1.example.edu:5050
    token_file: go-judge-1.token
    # At most its -parallelism.
    slots: 8
    languages: [cpp17-gcc, cpp20-gcc, python3, java]
