-- Keeps a backend's baseline for one program: the one that an operator accepted last, and of those
-- the fastest. Answers the backend, the program and the baseline that stands.
local baselines = KEYS[1]
local name, program, offered, keep_ms = unpack(ARGV)

local kept = redis.call('HGET', baselines, program)
local old, new = kept and cjson.decode(kept), cjson.decode(offered)
if not old or new.acceptedAt > old.acceptedAt or
    (new.acceptedAt == old.acceptedAt and new.timeMs <= old.timeMs) then
  kept = offered
  redis.call('HSET', baselines, program, kept)
end
redis.call('PEXPIRE', baselines, keep_ms)
return {name, program, kept}
