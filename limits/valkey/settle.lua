-- Ends a lease, and corrects what was reserved.
local settlement = request

redis.call('ZREM', leasesKey(settlement.lane), settlement.id)
for _, rate in ipairs(settlement.rates or {}) do
  local counted = redis.call('HGET', rateKey(rate.key), whole(settlement.second))
  if counted then
    redis.call('HSET', rateKey(rate.key), whole(settlement.second), whole(math.max(counted + rate.amount, 0)))
  end
end
for _, budget in ipairs(settlement.budgets or {}) do
  addTo(budget)
end

local rest = settlement.rest
if rest and millis(rest.left) > math.max(redis.call('PTTL', restKey(rest.key)), 0) then
  redis.call('SET', restKey(rest.key), rest.reason, 'PX', whole(millis(rest.left)))
end
return ''
