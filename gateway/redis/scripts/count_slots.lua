-- Sets an instance's slots right, and perhaps frees those of dead instances. For each backend the
-- fixed arguments are followed by its name, whether its slots are capped, and a list of their
-- holders with its length. A job whose submission the judge may have keeps its slot, unless nobody
-- takes it up for a while: its whole Runner is then gone.
local capped = KEYS[1]
local instance, frees_dead, keep_ms, abandon_ms, slots_prefix, instance_prefix, job_prefix,
  orphaned_prefix = unpack(ARGV, 1, 8)

local function is_on_judge(holder, backend)
  local name = string.match(holder, '^job:(.+)')
  local job = name and redis.call('HMGET', job_prefix .. name, 'owner', 'ticket', 'report')
  return job and job[1] and job[2] and not job[3] and cjson.decode(job[2]).backend == backend
end

local function is_abandoned(holder)
  local now = redis.call('TIME')[1] * 1000
  redis.call('SET', orphaned_prefix .. holder, now, 'NX', 'PX', 3 * abandon_ms)
  return now - redis.call('GET', orphaned_prefix .. holder) >= tonumber(abandon_ms)
end

local function count(backend, is_capped, first, last)
  local slots, mine = slots_prefix .. backend, {}
  for i = first, last do
    mine[ARGV[i]] = true
    redis.call('HSETNX', slots, ARGV[i], instance)
    if is_capped == '1' then
      redis.call('SADD', capped, backend .. ' ' .. ARGV[i])
      redis.call('PEXPIRE', capped, keep_ms)
    end
  end

  local held = redis.call('HGETALL', slots)
  for i = 1, #held, 2 do
    local holder, owner = held[i], held[i + 1]
    local is_dead = owner ~= instance and frees_dead == '1' and
      redis.call('EXISTS', instance_prefix .. owner) == 0
    if (owner == instance or is_dead) and not mine[holder] and
        (not is_on_judge(holder, backend) or (is_dead and is_abandoned(holder))) then
      redis.call('HDEL', slots, holder)
    end
  end
  redis.call('PEXPIRE', slots, keep_ms)
end

local at = 9
while ARGV[at] do
  local last = at + 2 + ARGV[at + 2]
  count(ARGV[at], ARGV[at + 1], at + 3, last)
  at = last + 1
end
