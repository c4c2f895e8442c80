-- Reads what `doctor` checks. An account may be denied INFO and still serve a gateway.
local info = redis.pcall('INFO')

return type(info) == 'string' and info
