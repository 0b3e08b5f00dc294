schedules:
  nightly_inventory:
    cron: "30 2 * * *"
    timezone: Europe/Berlin
    tenant: dev
    user: dev
    agent: inventory_alert

agents:
  inventory_alert:
    tools: [list_warehouses, file_report]
    # So that a night's task cannot hold up the next one unnoticed.
    budget: {deadline: 6h}
    planner:
      workflow:
        - {id: day, call: list_warehouses}
        # One child task for each warehouse. One that fails gives {error: …}, and does not stop the report.
        - id: checks
          agent: check_warehouse
          for_each: steps.day.warehouses
          max_parallel: 2
          with: {warehouse: "${{ item }}"}
          on_error: continue
        - id: checked
          set: ${{ steps.checks.filter(c, !has(c.error)) }}
        - call: file_report
          with:
            date: ${{ steps.day.date }}
            alerts: ${{ steps.checked.filter(c, size(c.low) > 0) }}
            unchecked: ${{ steps.day.warehouses.filter(w, !steps.checked.exists(c, c.warehouse == w)) }}

  check_warehouse:
    tools: [get_stock]
    planner:
      workflow:
        - {id: stock, call: get_stock, with: "${{ input }}"}
        - finish:
            warehouse: ${{ input.warehouse }}
            low: ${{ steps.stock.filter(s, s.count < s.minimum).map(s, s.sku) }}

tools:
  list_warehouses:
    description: The business date, and the warehouses to check.
    risk: R0
    http: {url: "http://127.0.0.1:9000/warehouses"}

  get_stock:
    description: The count and the minimum of each article in one warehouse.
    risk: R1
    permission: stock:read
    http: {url: "http://127.0.0.1:9000/warehouses/{warehouse}"}

  file_report:
    description: Put the report on the buyers' dashboard.
    risk: R2
    approval: {auto: true} # Nobody is awake to approve it.
    http: {url: "http://127.0.0.1:9000/reports"}
    business_key: args.date # One report for each date, however often the schedule is run.
