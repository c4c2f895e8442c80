-- How many jobs are held, the ids of the oldest, and the trial that each instance is at.
local jobs, instances = unpack(KEYS)
local last_rank, instance_prefix = unpack(ARGV)

local trials = {}
for _, instance in ipairs(redis.call('SMEMBERS', instances)) do
  trials[#trials + 1] = redis.call('HGET', instance_prefix .. instance, 'trial') or ''
end
return {redis.call('ZCARD', jobs), redis.call('ZRANGE', jobs, 0, last_rank), trials}
