-- Notes that the Server is about to be asked to rejudge a submission, or has been. A first note is
-- refused, with 0, if another command has made one, or if the submission is no longer as it was.
local submission, note, is_first, ended_at, keep_ms = unpack(ARGV, 2)
local marks = ns .. 'private:rejudges'

if is_first == '1' then
  local summary = load_summary(submission)
  if redis.call('HEXISTS', marks, submission) == 1 or is_held(submission) or
      (summary and summary.endedAt ~= tonumber(ended_at)) then
    return 0
  end
end
redis.call('HSET', marks, submission, note)
return redis.call('PEXPIRE', marks, keep_ms)
