# A price search for consumers: a taste without an account, then sign-in and plans.
server:
  name: prices
  public_url: ${PUBLIC_URL:-http://127.0.0.1:8400/mcp}
  origins: [https, loopback]

protocol:
  progress_every: 0s            # never a stream

api:
  openapi: ./openapi.yaml

tools:
  exclude: getAccount
  rules:
    - {match: searchPrices, anonymous: true}

auth:
  open: listing
  identify: {operation: getAccount}   # its reply is the claims below
  oauth:
    sign_in:
      with: provider            # people sign in where they always do
      provider:
        issuer: ${PROVIDER_URL:-https://login.prices.example}
        client_id: ${PROVIDER_CLIENT_ID:-restmcp}
        client_secret: ${PROVIDER_CLIENT_SECRET:-change-me}
        scopes: [openid]

policy:
  language: .arguments.lang // .claims.locale
  time_zone: Europe/Bucharest   # a day's counts start over at midnight there
  plan: .plan
  plans_page: {en: "https://prices.example/plans", ro: "https://prices.example/ro/abonamente"}
  bulk: https://prices.example/api    # offered where no plan allows more
  plans:
    - {id: free, name: {en: Free, ro: Gratuit}}
    - id: family
      name: {en: Family, ro: Familie}
      adds: [{en: Price watches, ro: Alerte de preț}]
      tools: addWatch

  limits:                       # a plan that a max leaves out has no such limit
    - {name: minute, window: 1m, per: credential, max: 240}
    - {name: day, window: 1d, max: {anonymous: 3, free: 50, family: 500}}
    - {name: writes, window: 1d, tools: {writes: true}, max: {free: 5}}
    - {name: distinct, window: 1d, tools: getProduct, distinct: .id, max: {free: 20}}
    - {name: pool, window: 1d, per: .family_id, max: {family: 1000}}
    - {name: pages, tools: searchPrices, value: .page, max: {free: 1, family: 5}}
    - {name: watches, tools: addWatch, held: {operation: listWatches, count: '.items | length'}, max: {family: 10}}

  lists:
    - {tools: searchPrices, items: .products, found: .found, max: {anonymous: 3, free: 5}}

  requires:
    - status: confirm_email
      claim: .email_verified
      message: {en: Confirm your e-mail address first., ro: Confirmă mai întâi adresa de e-mail.}
    - status: search_first      # so that nobody walks the catalogue by id
      tools: getProduct
      argument: .id
      seen_in: {tools: searchPrices, values: '.products[].id', window: 1d}
      message: {en: Search for the product first., ro: Caută mai întâi produsul.}

  messages:
    plan_required: {en: "This needs the {needed_plan} plan.", ro: "Este nevoie de abonamentul {needed_plan}."}
    limit_reached: {en: "You have reached the limit ({limit}).", ro: "Ai atins limita ({limit})."}
    more: {en: "Showing {shown} of {found}.", ro: "Se afișează {shown} din {found}."}
