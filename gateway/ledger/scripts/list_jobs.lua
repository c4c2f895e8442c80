-- The ids of the jobs that are this instance's, or whose owner has stopped beating.
local jobs = KEYS[1]
local instance, private_prefix, instance_prefix = unpack(ARGV)

local ids = {}
for _, id in ipairs(redis.call('ZRANGE', jobs, 0, -1)) do
  local owner = redis.call('HGET', private_prefix .. id, 'owner')
  if owner == instance or (owner and redis.call('EXISTS', instance_prefix .. owner) == 0) then
    ids[#ids + 1] = id
  end
end
return ids
