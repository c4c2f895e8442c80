-- Erases a submission, but for its entries in streams. Answers 'held', 'unknown' or 'erased', and
-- the ids of its jobs.
local submission = ARGV[2]

if is_held(submission) then
  return {'held', {}}
end
local is_known = redis.call('EXISTS', ns .. 'history:' .. submission) == 1 or load_summary(submission)
local jobs = erase(submission)
for _, job in ipairs(jobs) do
  redis.call('DEL', ns .. 'private:job:' .. job)
end
redis.call('HDEL', ns .. 'private:rejudges', submission)
return {is_known and 'erased' or 'unknown', jobs}
