-- Gives a slot back, unless it has gone to another instance together with its job.
local slots = KEYS[1]
local instance, holder = unpack(ARGV)

if redis.call('HGET', slots, holder) == instance then
  redis.call('HDEL', slots, holder)
end
