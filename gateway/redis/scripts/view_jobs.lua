-- The fields of some jobs, whose ids follow the prefix. One that has ended meanwhile is left out.
local job_prefix = ARGV[1]

local jobs = {}
for i = 2, #ARGV do
  local fields = redis.call('HGETALL', job_prefix .. ARGV[i])
  if #fields > 0 then
    jobs[#jobs + 1] = {'jobId', ARGV[i], unpack(fields)}
  end
end
return jobs
