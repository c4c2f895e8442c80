-- For a script that records something other than a job's move. The journal gets a copy of the event
-- under the same id, so that a reader can go on there where the stream of all events ends.
local MAX_JOURNAL_ENTRIES = 50000

local function journal_beside(events)
  return events:sub(1, -#'events' - 1) .. 'journal'
end

local function add_to_journal(events, id, ...)
  local journal = journal_beside(events)
  if type(redis.pcall('XADD', journal, 'MAXLEN', '~', MAX_JOURNAL_ENTRIES, id, ...)) ~= 'string' then
    redis.call('XADD', journal, 'MAXLEN', '~', MAX_JOURNAL_ENTRIES, '*', ...)
  end
end

local function add_lasting_event(events, max_events, ...)
  add_to_journal(events, redis.call('XADD', events, 'MAXLEN', '~', max_events, '*', ...), ...)
end

