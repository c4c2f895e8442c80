-- Removes from a page of a stream the entries about any of the ids that follow the cursor. Answers
-- the next cursor, which is empty at the end, and the id for each entry that it has removed.
local stream, PAGE_SIZE = KEYS[1], 1000

local is_forgotten = {}
for i = 2, #ARGV do
  is_forgotten[ARGV[i]] = true
end

local function subject_of(fields)
  for i = 1, #fields, 2 do
    if (fields[i] == 'submissionId' or fields[i] == 'target') and is_forgotten[fields[i + 1]] then
      return fields[i + 1]
    end
  end
end

local removed = {}
local page = redis.call('XRANGE', stream, ARGV[1], '+', 'COUNT', PAGE_SIZE)
for _, entry in ipairs(page) do
  local subject = subject_of(entry[2])
  if subject then
    redis.call('XDEL', stream, entry[1])
    removed[#removed + 1] = subject
  end
end
return {#page == PAGE_SIZE and page[PAGE_SIZE][1] or '', removed}
