-- Makes an instance's slots on a backend those that follow the fixed arguments, and perhaps frees
-- those of dead instances. A job whose submission the judge may have keeps its slot.
local slots = KEYS[1]
local instance, backend, frees_dead, keep_ms, instance_prefix, job_prefix = unpack(ARGV, 1, 6)

local mine = {}
for i = 7, #ARGV do
  mine[ARGV[i]] = true
  redis.call('HSETNX', slots, ARGV[i], instance)
end

local function is_on_judge(holder)
  local id = string.match(holder, '^job:(.+)')
  local job = id and redis.call('HMGET', job_prefix .. id, 'owner', 'ticket', 'report')
  return job and job[1] and job[2] and not job[3] and cjson.decode(job[2]).backend == backend
end

local held = redis.call('HGETALL', slots)
for i = 1, #held, 2 do
  local holder, owner = held[i], held[i + 1]
  local is_stale = owner == instance or
    (frees_dead == '1' and redis.call('EXISTS', instance_prefix .. owner) == 0)
  if is_stale and not mine[holder] and not is_on_judge(holder) then
    redis.call('HDEL', slots, holder)
  end
end
redis.call('PEXPIRE', slots, keep_ms)
