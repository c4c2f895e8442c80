grader_flags: min
accept_score: 30
