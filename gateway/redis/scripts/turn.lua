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
local is_owner = redis.call('HGET', job_prefix .. job, 'owner') == instance

local function read_ticket(id)
  local kept = id and redis.call('HGET', job_prefix .. id, 'ticket')
  return kept and cjson.decode(kept).state, kept
end
local state, kept = read_ticket(holder)

local function pass(memo)
  redis.call('HSET', turn, 'opens', now + interval_ms)
  redis.call('HDEL', turn, 'job')
  redis.call('HSET', turn, 'doubt:' .. holder, 0) -- so that it gets no second turn as a doubt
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

-- These were written back after Redis had lost their turns.
local fields = redis.call('HGETALL', turn)
for i = 1, #fields, 2 do
  local doubted = string.match(fields[i], '^doubt:(.+)')
  if doubted and read_ticket(doubted) ~= 'inDoubt' then
    redis.call('HDEL', turn, fields[i])
  elseif doubted and now < fields[i + 1] + turn_ms then
    return {'refused', 0}
  end
end

local opens = tonumber(redis.call('HGET', turn, 'opens') or 0)
if now < opens then
  return {'refused', opens - now}
end
redis.call('HSET', turn, 'job', job, 'instance', instance, 'run', run, 'began', now)
redis.call('PEXPIRE', turn, keep_ms)
return {'granted', 0, redis.call('HGET', turn, 'baton')}
