# Two like Jobe servers, and an older one for the overflow. See docs/judges/jobe.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: jobe-1
    adapter: jobe
    url: http://jobe1.example.edu/jobe/index.php/restapi
    slots: 8
    group: lab

  - name: jobe-2
    adapter: jobe
    url: http://jobe2.example.edu/jobe/index.php/restapi
    slots: 8
    group: lab

  - name: jobe-old
    adapter: jobe
    url: http://moodle.example.edu/jobe/index.php/restapi
    api_key_file: jobe-old.api_key
    slots: 2
    priority: 1
    # `aj-gateway doctor` shows how much longer it takes.
    time_factor: 1.5
