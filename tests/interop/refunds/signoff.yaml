url: http://127.0.0.1:8000
vars: {order: A100}
before: python3 shop.py seed
after: python3 shop.py clear
effects: {run: python3 shop.py refunds}
parallel: true  # each conversation has its own rows
expect:
  seconds: {lt: 30}
