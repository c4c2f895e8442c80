-- Writes a job as it is now. Three lists of names and values follow the fixed arguments, each after
-- its length: the public fields, the private fields, and an event. An empty value removes a field.
local jobs, public, private, events = unpack(KEYS)
local id, owner, mode, claimed_at, max_events = unpack(ARGV, 1, 5)

local holder = redis.call('HGET', private, 'owner')
if mode ~= 'take' and holder and holder ~= owner then
  return 'foreign'
end
if mode == 'change' and not holder then
  return 'missing'
end

local at = 6
local function next_list()
  local first, last = at + 1, at + tonumber(ARGV[at])
  at = last + 1
  return {unpack(ARGV, first, last)}
end

local function write(key, fields)
  for i = 1, #fields, 2 do
    if fields[i + 1] == '' then
      redis.call('HDEL', key, fields[i])
    else
      redis.call('HSET', key, fields[i], fields[i + 1])
    end
  end
end

-- A full Redis refuses a script only at its first write, and only at one that adds something.
redis.call('HSET', private, 'owner', owner)
if mode == 'take' or not holder then
  redis.call('HINCRBY', private, 'epoch', 1)
  redis.call('PERSIST', private)
  redis.call('ZADD', jobs, claimed_at, id)
end
write(public, next_list())
write(private, next_list())

local event = next_list()
if #event > 0 then
  redis.call('XADD', events, 'MAXLEN', '~', max_events, '*', unpack(event))
end
return 'saved'
