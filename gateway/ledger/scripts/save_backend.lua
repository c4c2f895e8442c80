-- Writes a backend's fields, and the slots that this instance holds on it. `busy` is derived from
-- the holders, since a counter would not survive a repeat.
local backends, backend, slots = unpack(KEYS)
local name, instance, lifetime_ms, instance_prefix = unpack(ARGV, 1, 4)
local last_field = 5 + tonumber(ARGV[5])

redis.call('HSET', backend, unpack(ARGV, 6, last_field))

local held = redis.call('HGETALL', slots)
for i = 1, #held, 2 do
  if held[i + 1] == instance or redis.call('EXISTS', instance_prefix .. held[i + 1]) == 0 then
    redis.call('HDEL', slots, held[i])
  end
end
for i = last_field + 1, #ARGV do
  redis.call('HSET', slots, instance .. '/' .. ARGV[i], instance)
end

redis.call('HSET', backend, 'busy', redis.call('HLEN', slots))
redis.call('SADD', backends, name)
redis.call('PEXPIRE', backend, lifetime_ms)
redis.call('PEXPIRE', slots, lifetime_ms)
