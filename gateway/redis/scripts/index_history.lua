-- One step of a search for stories that the index lacks, since an earlier release filed them.
-- Answers the next cursor, which is 0 at the end, or 'denied'. A search that takes a single step is
-- cheap enough to repeat, so only a longer one is remembered.
local cursor, is_forced = ARGV[2], ARGV[3] == '1'
local prefix, events = ns .. 'history:', ns .. 'events'

if is_forced and cursor == '0' and redis.call('EXISTS', journal_beside(events)) == 0 then
  for _, event in ipairs(redis.call('XRANGE', events, '-', '+')) do
    if event[2][1] == 'event' and event[2][2] ~= 'job' then
      add_to_journal(events, event[1], unpack(event[2]))
    end
  end
end

if cursor == '0' and not is_index_sound() then
  redis.call('DEL', summaries, totals, finished, failed, unjudged)
end
local progress = redis.call('HGET', totals, 'index')
if progress == 'whole' and not is_forced then
  return '0'
end
local found = redis.pcall('SCAN', cursor, 'MATCH', prefix .. '*', 'COUNT', 500)
if found.err then
  return 'denied'
end

for _, key in ipairs(found[2]) do
  local submission = key:sub(#prefix + 1)
  local summary = redis.call('HGET', summaries, submission)
  if not summary or tonumber(summary:match('"stories":(%d+)')) ~= redis.call('LLEN', key) then
    index(submission)
  end
end

-- A command that only looks leaves nothing in a Redis that has no history.
if progress ~= 'whole' and redis.call('EXISTS', totals, ns .. 'schema') > 0 then
  if found[1] ~= '0' then
    redis.call('HSET', totals, 'index', 'partial')
  elseif cursor ~= '0' or progress then
    redis.call('HSET', totals, 'index', 'whole')
  end
end
return found[1]
