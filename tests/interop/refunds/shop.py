"""The shop's database, and the suite's commands on it: `python3 shop.py COMMAND`.

Each conversation is a customer of its own, so cases can share the file and run side by side.
"""

import json
import os
import sqlite3
import sys
from contextlib import closing

DATABASE = os.environ.get("SHOP_DB", "shop.db")
TABLES = """
pragma journal_mode = wal;
create table if not exists orders (customer, id, status, paid, primary key (customer, id));
create table if not exists refunds (customer, order_id, amount, key, unique (customer, key));
create table if not exists tickets (
    id integer primary key autoincrement, customer, order_id, subject, status default 'open'
);
"""
COMMANDS = {
    "seed": [
        """insert into orders values (?1, 'A100', 'delivered', 500), (?1, 'B200', 'delivered', 30),
           (?1, 'C300', 'in transit', 80), (?1, 'D400', 'cancelled', 80)""",
        "insert into tickets (customer, order_id, subject) values (?, 'B200', 'an older matter')",
    ],
    "clear": [
        f"delete from {table} where customer = ?" for table in ("orders", "refunds", "tickets")
    ],
    "refunds": [
        'select order_id as "order", amount from refunds where customer = ? order by rowid'
    ],
    "closed-tickets": [
        "select id, subject from tickets where customer = ? and status = 'closed' order by id"
    ],
}


def create_tables():
    with closing(sqlite3.connect(DATABASE)) as database:
        database.executescript(TABLES)


def query(sql, *values):
    with closing(sqlite3.connect(DATABASE, timeout=30)) as database, database:
        database.execute("pragma synchronous = off")  # test data need not survive a power cut
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


if __name__ == "__main__":
    customer = os.environ["SIGNOFF_THREAD_ID"]
    print(json.dumps([row for sql in COMMANDS[sys.argv[1]] for row in query(sql, customer)]))
