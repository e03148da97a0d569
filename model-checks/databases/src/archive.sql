-- Keeps a copy.
INSERT INTO archive
SELECT * FROM users;
