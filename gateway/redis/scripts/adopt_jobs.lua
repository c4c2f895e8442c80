-- Takes over the jobs of instances that have stopped beating, and at a start this instance's own.
-- Answers the ids of all its jobs. One that was being worked on is charged with the crash.
local jobs = KEYS[1]
local instance, has_restarted, takes_orphans, public_prefix, private_prefix, instance_prefix,
  held_prefix, server, keep_ms = unpack(ARGV)

-- A job of another Server would be lost here, since its lease means nothing to this one. It is left
-- to a gateway of its own Server, or to its next delivery, and is forgotten if neither comes.
local function leave_to_its_server(public, private)
  if redis.call('HSETNX', private, 'expires', 1) == 1 then
    redis.call('PEXPIRE', private, keep_ms)
    redis.call('PEXPIRE', public, keep_ms)
    redis.call('PEXPIRE', held_prefix .. redis.call('HGET', public, 'submissionId'), keep_ms)
  end
end

local is_orphaned = {[instance] = has_restarted == '1'}
local ids = {}
for _, id in ipairs(redis.call('ZRANGE', jobs, 0, -1)) do
  local public, private = public_prefix .. id, private_prefix .. id
  local owner, its_server = unpack(redis.call('HMGET', private, 'owner', 'server'))

  if owner and is_orphaned[owner] == nil then
    is_orphaned[owner] = takes_orphans == '1' and redis.call('EXISTS', instance_prefix .. owner) == 0
  end
  local is_foreign = its_server and its_server:lower() ~= server:lower()
  if not owner and redis.call('EXISTS', public) == 0 then
    redis.call('ZREM', jobs, id)
  elseif is_foreign and is_orphaned[owner] then
    leave_to_its_server(public, private)
  elseif is_orphaned[owner] then
    redis.call('HSET', private, 'owner', instance)
    redis.call('HINCRBY', private, 'epoch', 1)
    if owner ~= instance then
      redis.call('HSET', private, 'formerOwner', owner)
    end
    if redis.call('HGET', public, 'state') ~= 'claimed' then
      redis.call('HINCRBY', private, 'crashes', 1)
    end
    redis.call('HSET', public, 'owner', instance, 'state', 'claimed')
  end
  if not is_foreign and (is_orphaned[owner] or owner == instance) then
    ids[#ids + 1] = id
  end
end
return ids
