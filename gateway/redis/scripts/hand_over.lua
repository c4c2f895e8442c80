-- Makes a job another instance's, which finds it after its next beat.
local _, public, private, departures = unpack(KEYS)
local owner, taker = unpack(ARGV)

if redis.call('HGET', private, 'owner') == owner then
  redis.call('HSET', private, 'owner', taker)
  redis.call('HINCRBY', private, 'epoch', 1)
  redis.call('HSET', public, 'owner', taker, 'state', 'claimed')
  redis.call('INCR', departures)
end
