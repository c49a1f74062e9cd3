-- A work file of format 1, which every later version must open. Never edit it.
PRAGMA application_id = 1935897196;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE blobs (name TEXT, part INTEGER, content BLOB, PRIMARY KEY (name, part));
INSERT INTO "blobs" VALUES('image 1',0,X'89504E470D0A1A0A0000000D49484452000000C80000001E08000000004C540E700000004D494441545809DDC101010000008220FD3FDA7E04C607E383F1C1F8607C303E181F8C0FC607E383F1C1F8607C303E181F8C0FC607E383F1C1F8607C303E181F8C0FC607E383F1C1F8607C303E0C280F1E0113294D5A0000000049454E44AE426082');
CREATE TABLE disagreements (step INTEGER, word INTEGER, text TEXT, marks TEXT, author TEXT, time TEXT, stamp TEXT);
INSERT INTO "disagreements" VALUES(2,1,'fiet','','student','2027-01-02T15:10:39+00:00','b41153e87cae43dd');
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
INSERT INTO "facts" VALUES('given','["99aadd70655d766367b4c46ef15c1cfc07d7484f9b49e1e6db8712357ee185e6"]');
INSERT INTO "facts" VALUES('simulated',0);
INSERT INTO "facts" VALUES('arrangement',1);
CREATE TABLE fingerprints (sign TEXT PRIMARY KEY, fingerprint TEXT);
CREATE TABLE history (
    number INTEGER PRIMARY KEY, step INTEGER, word INTEGER, text TEXT, marks TEXT, rejected TEXT, present INTEGER,
    author TEXT, time TEXT, stamp TEXT);
INSERT INTO "history" VALUES(1,1,1,'fiat','','',1,'teacher','2027-01-02T15:10:39+00:00','4172cfded0c80995');
INSERT INTO "history" VALUES(2,3,2,NULL,'','["lnx"]',1,'teacher','2027-01-02T15:10:39+00:00','7523df67e0eedae9');
INSERT INTO "history" VALUES(3,4,3,NULL,'','',0,'teacher','2027-01-02T15:10:39+00:00','2d32949d705d0bf6');
INSERT INTO "history" VALUES(4,4,5,NULL,'','',1,'teacher','2027-01-02T15:10:39+00:00','1ac93c678289a2b3');
INSERT INTO "history" VALUES(5,4,6,NULL,'','',1,'teacher','2027-01-02T15:10:39+00:00','e2a915e75df51125');
INSERT INTO "history" VALUES(6,5,5,'φῶς','','',1,'teacher','2027-01-02T15:10:39+00:00','0b8da3eb48f111f0');
INSERT INTO "history" VALUES(7,5,6,'φῶς','','',1,'teacher','2027-01-02T15:10:39+00:00','5af7be0594952aa5');
INSERT INTO "history" VALUES(8,6,4,NULL,'illegible','',1,'teacher','2027-01-02T15:10:39+00:00','2e30ace6f4940e48');
CREATE TABLE pooled (key INTEGER PRIMARY KEY, text TEXT, stamp TEXT UNIQUE, image BLOB);
CREATE TABLE sheets (
    key INTEGER PRIMARY KEY, name TEXT, position INTEGER, fingerprint TEXT, edition TEXT, width INTEGER,
    height INTEGER, frame INTEGER, upright INTEGER, image TEXT, layout TEXT, scale_x REAL, scale_y REAL);
INSERT INTO "sheets" VALUES(1,'1r',0,'pixels (30, 200) 992ca75c0abc3ad611f46f0c41af435630e9d9dae346d5703c7b52b8c8e8b50e','99aadd70655d766367b4c46ef15c1cfc07d7484f9b49e1e6db8712357ee185e6',200,30,0,1,'[]','[]',1.0,1.0);
CREATE TABLE steps (step INTEGER PRIMARY KEY, action TEXT, author TEXT, keystrokes INTEGER, undoes INTEGER);
INSERT INTO "steps" VALUES(1,'confirm','teacher',1,NULL);
INSERT INTO "steps" VALUES(2,'merge','teacher',NULL,NULL);
INSERT INTO "steps" VALUES(3,'reject','teacher',NULL,NULL);
INSERT INTO "steps" VALUES(4,'split','teacher',NULL,NULL);
INSERT INTO "steps" VALUES(5,'confirm','teacher',NULL,NULL);
INSERT INTO "steps" VALUES(6,'mark','teacher',NULL,NULL);
CREATE TABLE words (
    key INTEGER PRIMARY KEY, sheet INTEGER, id TEXT, line TEXT, rank REAL, x0 INTEGER, y0 INTEGER, x1 INTEGER,
    y1 INTEGER, imported TEXT, polygon TEXT, rtl INTEGER, drawn INTEGER, element INTEGER, line_element INTEGER,
    cut INTEGER);
INSERT INTO "words" VALUES(1,1,'w0','1r-01',0.0,0,0,40,30,NULL,'',0,0,-1,-1,0);
INSERT INTO "words" VALUES(2,1,'w1','1r-01',1.0,50,0,90,30,'lnx','',0,0,-1,-1,0);
INSERT INTO "words" VALUES(3,1,'w2','1r-01',2.0,100,0,140,30,NULL,'',0,0,-1,-1,0);
INSERT INTO "words" VALUES(4,1,'w3','1r-01',3.0,150,0,190,30,NULL,'',0,0,-1,-1,0);
INSERT INTO "words" VALUES(5,1,'1r-fc496a972d','1r-01',2.0,100,0,120,30,NULL,'',0,1,-1,-1,0);
INSERT INTO "words" VALUES(6,1,'1r-07bedb343e','1r-01',2.5,120,0,140,30,NULL,'',0,1,-1,-1,0);
CREATE INDEX history_of_word ON history (word);
CREATE INDEX history_of_step ON history (step);
CREATE INDEX undone_steps ON steps (undoes) WHERE undoes IS NOT NULL;
CREATE VIEW standing AS SELECT * FROM steps
    WHERE undoes IS NULL AND step NOT IN (SELECT undoes FROM steps WHERE undoes IS NOT NULL);
COMMIT;
