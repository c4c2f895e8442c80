-- Takes or passes a backend's turn. What became of a turn is read from its job's kept ticket, so a
-- crash can neither free it too early nor hold it for long.
local turn = KEYS[1]
local action, job, instance, run, baton, job_prefix = unpack(ARGV, 1, 6)
local interval_ms, prepare_ms, turn_ms, keep_ms =
  tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9]), ARGV[10]

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local holder, its_instance, its_run, began =
  unpack(redis.call('HMGET', turn, 'job', 'instance', 'run', 'began'))
local kept = holder and redis.call('HGET', job_prefix .. holder, 'ticket')
local state = kept and cjson.decode(kept).state
local is_owner = redis.call('HGET', job_prefix .. job, 'owner') == instance

local function pass(memo)
  redis.call('HSET', turn, 'opens', now + interval_ms)
  redis.call('HDEL', turn, 'job')
  if memo ~= '' then
    redis.call('HSET', turn, 'baton', memo)
  end
end

if action == 'pass' then
  if holder == job and state ~= 'inDoubt' and (state or its_run == run or is_owner) then
    pass(baton)
  end
  return {'granted'}
end

if not is_owner then
  return {'foreign'}
end
if holder then
  local lasts_ms = 0
  if state == 'inDoubt' then
    lasts_ms = turn_ms
  elseif not state and holder ~= job and (its_instance ~= instance or its_run == run) then
    lasts_ms = prepare_ms
  end
  if now < began + lasts_ms then
    return {'refused', 0}
  end
  -- The memo comes last in a ticket. cjson would round its large numbers.
  pass(state == 'pending' and string.match(kept, '"memo":(.*)}$') or '')
end

local opens = tonumber(redis.call('HGET', turn, 'opens') or 0)
if now < opens then
  return {'refused', opens - now}
end
redis.call('HSET', turn, 'job', job, 'instance', instance, 'run', run, 'began', now)
redis.call('PEXPIRE', turn, keep_ms)
return {'granted', 0, redis.call('HGET', turn, 'baton')}
