-- A second or two of ordinary database work: fill a table, index it, group it and search it.
CREATE TABLE orders AS
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600000)
SELECT i AS id, i * 7919 % 50021 AS customer, printf('item-%08x', i * 2654435761 % 4294967296) AS item
FROM n;
CREATE INDEX orders_by_item ON orders(item);
SELECT count(*) FROM (SELECT customer, max(item) FROM orders GROUP BY customer);
SELECT count(*) FROM orders WHERE item LIKE '%abc%';
