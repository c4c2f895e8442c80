-- Writes a job as it is now. Lists of names and values follow the fixed arguments, each after
-- its length: the public fields, the private fields, and any events. An empty value removes a field.
-- Answers the job's epoch, or why it cannot be written.
local jobs, public, private, held_index, events, unjudged = unpack(KEYS)
local id, owner, mode, epoch, lease, claimed_at, max_events, turn_prefix, name, turn_keep_ms,
  submission = unpack(ARGV, 1, 11)
epoch = tonumber(epoch)

local holder, its_epoch, its_lease = unpack(redis.call('HMGET', private, 'owner', 'epoch', 'lease'))
its_epoch = tonumber(its_epoch or 0)
if mode == 'take' then
  -- A repeat must not take the job back from a replica that has adopted it meanwhile.
  if its_lease == lease and holder ~= owner then
    return 'foreign'
  end
elseif epoch > 0 and its_epoch > epoch then
  return 'foreign'
elseif holder ~= owner then
  -- Where Redis has forgotten the change of owner, the later one's claim stands.
  if holder and not (its_lease == lease and its_epoch < epoch) then
    return 'foreign'
  elseif mode == 'change' then
    return 'missing'
  end
end

local at = 12
local function next_list()
  local first, last = at + 1, at + tonumber(ARGV[at])
  at = last + 1
  return {unpack(ARGV, first, last)}
end

-- A submission in doubt holds up the others, also where Redis has forgotten whose turn it was.
local function note_doubt(ticket)
  if ticket.holdsTurn then
    local turn = turn_prefix .. ticket.backend
    redis.call('HSETNX', turn, 'doubt:' .. name, redis.call('TIME')[1] * 1000)
    redis.call('PEXPIRE', turn, turn_keep_ms)
  end
end

local function write(key, fields)
  local kept, removed = {}, {}
  for i = 1, #fields, 2 do
    if fields[i + 1] == '' then
      table.insert(removed, fields[i])
    else
      table.insert(kept, fields[i])
      table.insert(kept, fields[i + 1])
      if fields[i] == 'ticket' then
        note_doubt(cjson.decode(fields[i + 1]))
      end
    end
  end
  if #kept > 0 then
    redis.call('HSET', key, unpack(kept))
  end
  if #removed > 0 then
    redis.call('HDEL', key, unpack(removed))
  end
end

-- A full Redis refuses a script only at its first write, and only at one that adds something.
epoch = mode == 'take' and its_epoch + 1 or math.max(its_epoch, epoch, 1)
redis.call('HSET', private, 'owner', owner, 'epoch', epoch, 'lease', lease)
if holder and holder ~= owner then
  redis.call('HSET', private, 'formerOwner', holder)
end
if mode ~= 'change' and redis.call('HDEL', private, 'expires') == 1 then
  redis.call('PERSIST', private)
  redis.call('PERSIST', public)
  redis.call('PERSIST', held_index)
end
if mode == 'take' or not holder then
  redis.call('PERSIST', private)
  redis.call('ZADD', jobs, claimed_at, id)
  redis.call('SADD', held_index, id)
  redis.call('ZREM', unjudged, submission)
end
write(public, next_list())
write(private, next_list())

while ARGV[at] do
  redis.call('XADD', events, 'MAXLEN', '~', max_events, '*', unpack(next_list()))
end
return epoch
