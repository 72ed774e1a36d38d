-- Has leases last for another length.
for _, held in ipairs(request.leases) do
  lease(held, millis(request.length))
end
return ''
