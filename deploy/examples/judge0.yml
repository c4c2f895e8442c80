# A Judge0 with a token. See docs/judges/judge0.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: judge0-1
    adapter: judge0
    url: http://judge0.example.edu:2358
    auth_token_file: judge0-1.auth_token
    # With AUTHZ_TOKEN and ENABLE_SUBMISSION_DELETE, no source or test stays in its database.
    auth_user_file: judge0-1.auth_user
    # At most as many as it has workers.
    slots: 4
