-- The filed stories and the held jobs of a submission, named by its own id or by a job's.
local id, job_prefix, private_prefix, history_prefix, held_prefix, ended_prefix = unpack(ARGV)

local of_job = redis.call('HGET', job_prefix .. id, 'submissionId')
  or redis.call('GET', ended_prefix .. id)
local submission = of_job or id

local held = {}
for _, job in ipairs(of_job and {id} or redis.call('SMEMBERS', held_prefix .. id)) do
  local fields = redis.call('HGETALL', job_prefix .. job)
  if #fields > 0 then
    held[#held + 1] = {
      {'jobId', job, unpack(fields)},
      redis.call('HGET', private_prefix .. job, 'story'),
    }
  end
end
return {redis.call('LRANGE', history_prefix .. submission, 0, -1), held}
