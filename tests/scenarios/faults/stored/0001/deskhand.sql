BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE cards (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	ticket_id INTEGER NOT NULL,
	at DOUBLE NOT NULL,
	reason TEXT NOT NULL,
	intent TEXT NOT NULL,
	words TEXT NOT NULL,
	earlier TEXT NOT NULL,
	orders TEXT NOT NULL,
	claimed TEXT NOT NULL,
	policy TEXT,
	note TEXT,
	turn_id INTEGER,
	draft TEXT,
	draft_state TEXT,
	doubts TEXT NOT NULL,
	number TEXT,
	state TEXT,
	amount TEXT,
	revision INTEGER NOT NULL,
	awaits_amount BOOLEAN NOT NULL,
	"key" TEXT,
	doubted BOOLEAN NOT NULL,
	read_at DOUBLE NOT NULL,
	decided_by TEXT,
	decided_at DOUBLE
);
INSERT INTO "cards" VALUES(1,3,1.79937631735621428492e+09,'approval','refund','I want my money back for order 41001','[]','[{"number":"41001","status":"delivered","created_at":"2027-01-05T02:45:17.321796Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"customer":{"name":"Alex Example","email":"alex@example.com","telegram_id":5006},"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41001RU","eta":"2027-01-10"}]','[]',NULL,'♻️ The earlier draft was withdrawn: its source has changed.',20,'Wrapping costs 300 RUB.','ready','[]','41001','proposed','4990.00',0,0,'a456d8fd75b74b48a32a988dba14f68b',0,1.79937631735621428492e+09,NULL,NULL);
INSERT INTO "cards" VALUES(2,4,1.79937631769437909132e+09,'approval','refund','I want my money back for order 41002','[]','[{"number":"41002","status":"delivered","created_at":"2027-01-05T02:45:17.635267Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"customer":{"name":"Alex Example","email":"alex@example.com","telegram_id":5007},"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41002RU","eta":"2027-01-10"}]','[]',NULL,NULL,6,'Wrapping costs 200 RUB.','ready','[]','41002','approved','4990.00',1,0,'811a02dfde194e7a8186936b90f631bb',0,1.79937631769437909132e+09,'Olga',1.79937631782888436313e+09);
INSERT INTO "cards" VALUES(3,7,1.7993763179165232182e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,7,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'83de053779c64c0d9005f9eb57d87e82',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(4,8,1.79937631799776196483e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,8,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'35956d359ce343838798841e4cd53927',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(5,9,1.79937631809485483165e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,9,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'b85ca6732cd446ad8d2b4571c7bade01',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(6,10,1.79937631816930270192e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,10,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'55aeae744ded42a7832ab1ad4ef50526',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(7,11,1.79937631828157830245e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,11,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'60221ddeee0c4d94b20007077692f968',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(8,12,1.79937631835679554938e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,12,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'a126264dbfce4ac8a0a923e89d06803c',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(9,13,1.79937631852166247375e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,13,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'8f0657fd7fab4e659cb9a575b239e7e7',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(10,13,1.79937631861392068857e+09,'suggestion','human','','[]','[]','[]',NULL,NULL,NULL,NULL,'wanted','[]',NULL,NULL,NULL,0,0,'4fcc76e42d964d37b86b433d87bc707d',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(11,14,1.79937631863709306722e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,14,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'8fb5a08c84c94e72b1000852322cd8f8',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(12,16,1.79937631887764406201e+09,'unverified','question','How long is the warranty?','[]','[]','[]',NULL,NULL,16,'It lasts 12 months.','ready','["The reply omits the conditions"]',NULL,NULL,NULL,0,0,'3c704d33a447489596a54a30297cc27f',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(13,17,1.79937631895278954503e+09,'review_first','question','How long is the warranty?','[]','[]','[]',NULL,NULL,17,'The warranty lasts 12 months.','sent','[]',NULL,NULL,NULL,0,0,'f902ee9c6c754ac6a30570f4f6c70fd4',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(14,18,1.79937631907764363286e+09,'review_first','question','How long is the warranty?','[]','[]','[]',NULL,NULL,18,'The warranty lasts 12 months.','ready','[]',NULL,NULL,NULL,0,0,'1417adfaf021483194f01f7c6dc92a19',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(15,19,1.79937631916556477545e+09,'review_first','question','Do you offer gift wrapping?','[]','[]','[]',NULL,NULL,19,'Wrapping costs 200 RUB.','ready','[]',NULL,NULL,NULL,0,0,'09eaf88037d74d7d80f0bf45bc36d9bb',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(16,20,1.79937631950703048706e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,21,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'e30c6d9d13bf443399b430dd3506133a',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(17,21,1.79937631962222790724e+09,'human','human','I have a question','[]','[]','[]',NULL,NULL,22,NULL,NULL,'[]',NULL,NULL,NULL,0,0,'163cc63a20e14eeeb29191d1c87f152c',0,0.0,NULL,NULL);
INSERT INTO "cards" VALUES(18,22,1.79937631970992040634e+09,'approval','refund','I want my money back for order 41004','[]','[{"number":"41004","status":"delivered","created_at":"2027-01-05T02:45:19.673592Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"customer":{"name":"Alex Example","email":"alex@example.com","telegram_id":5040},"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41004RU","eta":"2027-01-10"}]','[]',NULL,NULL,24,'Wrapping costs 300 RUB.','ready','[]','41004','proposed','4990.00',0,1,'6eaa0b60515e4fe39398f615e009bd01',0,1.79937631970992040634e+09,NULL,NULL);
CREATE TABLE citations (
	turn_id INTEGER NOT NULL,
	version TEXT NOT NULL,
	recall_id INTEGER,
	PRIMARY KEY (turn_id, version)
);
INSERT INTO "citations" VALUES(4,'79e10d54d0bc',NULL);
INSERT INTO "citations" VALUES(6,'79e10d54d0bc',NULL);
INSERT INTO "citations" VALUES(15,'79e10d54d0bc',1);
INSERT INTO "citations" VALUES(16,'21d9e47489ea',NULL);
INSERT INTO "citations" VALUES(17,'21d9e47489ea',NULL);
INSERT INTO "citations" VALUES(18,'21d9e47489ea',NULL);
INSERT INTO "citations" VALUES(19,'79e10d54d0bc',NULL);
INSERT INTO "citations" VALUES(20,'0d20dd258d91',NULL);
INSERT INTO "citations" VALUES(24,'0d20dd258d91',NULL);
CREATE TABLE cited_passages (
	version TEXT NOT NULL,
	source TEXT NOT NULL,
	title TEXT NOT NULL,
	text TEXT NOT NULL,
	recalled_at DOUBLE,
	PRIMARY KEY (version)
);
INSERT INTO "cited_passages" VALUES('79e10d54d0bc','faq.csv','Do you offer gift wrapping?','Wrapping costs 200 RUB.',1.79937631934799361233e+09);
INSERT INTO "cited_passages" VALUES('21d9e47489ea','policy.md','Warranty','The warranty lasts 12 months.',NULL);
INSERT INTO "cited_passages" VALUES('0d20dd258d91','faq.csv','Do you offer gift wrapping?','Wrapping costs 300 RUB.',NULL);
CREATE TABLE controls (
	name TEXT NOT NULL,
	value TEXT,
	PRIMARY KEY (name)
);
INSERT INTO "controls" VALUES('desk','-1002000005001');
INSERT INTO "controls" VALUES('autonomy','{"paused":false,"review_first":["question"]}');
INSERT INTO "controls" VALUES('alerted:prune','"2027-01-08"');
INSERT INTO "controls" VALUES('digest','"2027-01-04"');
CREATE TABLE customers (
	id INTEGER NOT NULL,
	name TEXT NOT NULL,
	username TEXT,
	language TEXT NOT NULL,
	phone TEXT,
	granted TEXT NOT NULL,
	misses TEXT NOT NULL,
	banned BOOLEAN NOT NULL,
	title TEXT,
	noted_album TEXT,
	calls INTEGER NOT NULL,
	calls_since DOUBLE NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "customers" VALUES(5003,'',NULL,'en',NULL,'[]','{}',0,NULL,NULL,0,0.0);
INSERT INTO "customers" VALUES(5004,'Asked',NULL,'en',NULL,'[]','{"41000":1799376317.230436}',0,NULL,NULL,1,1.79937631723043608665e+09);
INSERT INTO "customers" VALUES(5005,'Contact',NULL,'en','+79160041000','[]','{"41000":1799376317.3032405}',0,NULL,NULL,1,1.79937631730324053766e+09);
INSERT INTO "customers" VALUES(5006,'Proposed',NULL,'en',NULL,'[]','{}',0,'🟠 Proposed',NULL,5,1.79937631735621428492e+09);
INSERT INTO "customers" VALUES(5007,'Approved',NULL,'en',NULL,'[]','{}',0,'🟠 Approved',NULL,3,1.79937631769437909132e+09);
INSERT INTO "customers" VALUES(5009,'Voice',NULL,'en',NULL,'[]','{}',0,NULL,NULL,0,0.0);
INSERT INTO "customers" VALUES(5010,'Photos',NULL,'en',NULL,'[]','{}',0,NULL,NULL,0,0.0);
INSERT INTO "customers" VALUES(5016,'Writer',NULL,'en',NULL,'[]','{}',0,'🔴 Writer',NULL,0,0.0);
INSERT INTO "customers" VALUES(5021,'Editor',NULL,'en',NULL,'[]','{}',0,'🔴 Editor',NULL,0,0.0);
INSERT INTO "customers" VALUES(5023,'DeadLetter',NULL,'en',NULL,'[]','{}',0,'🔴 DeadLetter',NULL,0,0.0);
INSERT INTO "customers" VALUES(5024,'Undelivered',NULL,'en',NULL,'[]','{}',0,'🟢 Undelivered',NULL,0,0.0);
INSERT INTO "customers" VALUES(5026,'Reposted',NULL,'en',NULL,'[]','{}',0,'🔴 Reposted',NULL,0,0.0);
INSERT INTO "customers" VALUES(5027,'Closed',NULL,'en',NULL,'[]','{}',0,'✅ Closed',NULL,0,0.0);
INSERT INTO "customers" VALUES(5028,'Suggested',NULL,'en',NULL,'[]','{}',0,'🔴 Suggested',NULL,0,0.0);
INSERT INTO "customers" VALUES(5029,'Reminded',NULL,'en',NULL,'[]','{}',0,'🔴 Reminded',NULL,0,0.0);
INSERT INTO "customers" VALUES(5030,'Corrected',NULL,'en',NULL,'[]','{}',0,NULL,NULL,1,1.79937631879729700084e+09);
INSERT INTO "customers" VALUES(5031,'Unverified',NULL,'en',NULL,'[]','{}',0,'🔴 Unverified',NULL,5,1.79937631887764406201e+09);
INSERT INTO "customers" VALUES(5032,'Reviewed',NULL,'en',NULL,'[]','{}',0,'✅ Reviewed',NULL,3,1.79937631895278954503e+09);
INSERT INTO "customers" VALUES(5034,'Callback',NULL,'en',NULL,'[]','{}',0,'🟠 Callback',NULL,3,1.79937631907764363286e+09);
INSERT INTO "customers" VALUES(5036,'Redrafted',NULL,'en',NULL,'[]','{}',0,'🟠 Redrafted',NULL,1,1.79937631916556477545e+09);
INSERT INTO "customers" VALUES(5038,'Outbox',NULL,'en',NULL,'[]','{}',0,'🟢 Outbox',NULL,0,0.0);
INSERT INTO "customers" VALUES(5039,'Assigned',NULL,'en',NULL,'[]','{}',0,'🟢 Assigned',NULL,0,0.0);
INSERT INTO "customers" VALUES(5040,'Partial',NULL,'en',NULL,'[]','{}',0,'🟠 Partial',NULL,3,1.79937631970992040634e+09);
INSERT INTO "customers" VALUES(5041,'Erased',NULL,'en',NULL,'[]','{}',0,NULL,NULL,1,1.79937631991438961023e+09);
INSERT INTO "customers" VALUES(5042,'Retained',NULL,'en',NULL,'[]','{}',0,NULL,NULL,0,0.0);
CREATE TABLE inbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	"key" TEXT,
	lane INTEGER NOT NULL,
	at DOUBLE NOT NULL,
	payload TEXT NOT NULL,
	yields BOOLEAN NOT NULL,
	state TEXT NOT NULL,
	failures INTEGER NOT NULL,
	UNIQUE ("key")
);
INSERT INTO "inbox" VALUES(1,'6951b8b542d9e3386dc0',5004,1.7993763168100523949e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(3,'c8319d0a7f3e7be1eff3',5005,1.79937631727608633039e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(5,'12348d91e284d19c7fbb',5005,1.79937631732403206831e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(6,'ab435761c526baf07de6',5006,1.79937631732417178151e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(7,NULL,5005,1.79937631732749795917e+09,'Answer {}',1,'waiting',0);
INSERT INTO "inbox" VALUES(10,'a9f1536c9b38a511d839',5007,1.79937631763642024991e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(13,'42fea1a81dfda5aafe3f',5007,1.79937631781718397139e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(14,NULL,5007,1799376317.83544,'Pay {"card_id":2}',0,'waiting',0);
INSERT INTO "inbox" VALUES(15,'92704b2c99b96dc24ea2',5009,1.79937631787090158465e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(16,'ba295a1572d500c83a95',5010,1.79937631787101960179e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(17,'1a8d46d8be3686344c33',5010,1.79937631787109279628e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(18,'8410df2795e4370f9573',5010,1.79937631787139177327e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(19,NULL,5009,1.79937631787832760807e+09,'Answer {}',1,'waiting',0);
INSERT INTO "inbox" VALUES(20,NULL,5010,1.79937631788037443163e+09,'Answer {}',1,'waiting',0);
INSERT INTO "inbox" VALUES(21,'e78d538e828b9db19063',5016,1.79937631790141654014e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(23,'460e279b531df798bb53',5016,1.79937631794751071927e+09,'CustomerWrote {"origin":{"person":{"id":5016,"name":"Writer","language":"en"},"chat_id":5016,"message_id":4},"content":{"kind":"voice","body":{"text":"My card is **** **** **** 1111"},"masked":true,"voice":{"file_id":"file5017","seconds":3}}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(24,'f2515802427c7fe83d92',5016,1.79937631794763827327e+09,'CustomerWrote {"origin":{"person":{"id":5016,"name":"Writer","language":"en"},"chat_id":5016,"message_id":5},"content":{"kind":"photo","album":"5018"}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(25,'469a9c0e6d88396a1cba',5016,1.79937631794771170619e+09,'CustomerWrote {"origin":{"person":{"id":5016,"name":"Writer","language":"en"},"chat_id":5016,"message_id":6},"content":{"kind":"photo","album":"5018"}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(26,'8824229bca35c4d96f48',5021,1.79937631794780850407e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(28,'2d9f2fba19f079470d6d',5021,1.7993763180271964073e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(29,'fa41b2439259c0b065e7',5021,1.79937631804766726495e+09,'Edited {"origin":{"person":{"id":5021,"name":"Editor","language":"en"},"chat_id":5021,"message_id":4},"content":{"body":{"text":"The colour is blue"}}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(30,'29df7c958f460566a25c',5021,1.79937631806491446498e+09,'OperatorWrote {"origin":{"person":{"id":5002,"name":"Olga","language":"en"},"chat_id":-1002000005001,"message_id":11,"thread_id":8},"content":{"body":{"text":"Blue is in stock"},"reply_to":10}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(31,'7aed157d149adf1ad9e2',5022,1.79937631806508183474e+09,'Commanded {"origin":{"person":{"id":5022,"name":"Commander","username":"commander","language":"en"},"chat_id":5022,"message_id":2},"content":{"body":{"text":"/human The lid is cracked","entities":[{"type":"bot_command","offset":0,"length":6}]}},"name":"human","args":"The lid is cracked"}',0,'waiting',0);
INSERT INTO "inbox" VALUES(32,'357ec42b21606d9d2246',5023,1.79937631806518888478e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(34,'11a87631f308eb022a27',5023,1.79937631812463665007e+09,'CustomerWrote {"origin":{"person":{"id":5023,"name":"DeadLetter","language":"en"},"chat_id":5023,"message_id":4},"content":{"body":{"text":"This entry keeps failing"}}}',0,'parked',3);
INSERT INTO "inbox" VALUES(35,'16e6e1d5e020fe5f3c83',5024,1.79937631814756321914e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(37,'44a9537b932e30fbace3',5024,1799376318.21735,'',0,'done',0);
INSERT INTO "inbox" VALUES(38,'cb96f7265977002fe5a2',5026,1.79937631821754026413e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(40,NULL,5024,1.79937631825915503496e+09,'Undelivered {"reason":"Bad Request: VOICE_MESSAGES_FORBIDDEN","source":16}',0,'waiting',0);
INSERT INTO "inbox" VALUES(41,'bf76165cdfe76f626c36',5026,1.79937631832194447518e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(42,'1529a529c3e01f49db2a',5027,1.79937631832228183748e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(44,NULL,5026,1.79937631834222435951e+09,'CardsLost {}',0,'waiting',0);
INSERT INTO "inbox" VALUES(45,'4c7d4bdf3bdbcc83073b',5027,1.79937631846040534968e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(46,'df22e4e45398e7a99836',5028,1.79937631846056175235e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(48,NULL,5027,1.79937631847941684722e+09,'DropThread {}',0,'waiting',0);
INSERT INTO "inbox" VALUES(49,'cb5e8e2a2e5db0547920',5028,1.79937631856679797169e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(50,'80064082ea51d2f07e3b',5028,1.79937631859262013437e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(51,'e14fe83082addacea232',5029,1.79937631859276676174e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(53,NULL,5028,1.79937631861473178868e+09,'Suggest {"card_id":10}',1,'waiting',0);
INSERT INTO "inbox" VALUES(54,NULL,5029,1.79937631873091745371e+09,'Due {}',0,'waiting',0);
INSERT INTO "inbox" VALUES(55,'e2c0a364c3590a7e79a1',5030,1.7993763187537083625e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(57,'8dd9201bc20651e59830',5031,1.79937631881190562245e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(59,'bba44049d8936c54328a',5032,1.79937631891720914833e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(61,'5c704310d533a7738e8d',5032,1.79937631898017883305e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(62,'173d4368fea34e71b746',5034,1.7993763190306224823e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(64,'b7dbee4dc03386c019b2',5034,1.79937631913778781894e+09,'Pressed {"origin":{"person":{"id":5002,"name":"Olga","language":"en"},"chat_id":-1002000005001,"message_id":40,"thread_id":39},"query_id":"5035","press":{"action":"send","lane":5034,"ref":14,"arg":18}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(65,'fcbdc4972e1773bdaaa4',5036,1.79937631913794040682e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(68,NULL,5007,1.79937631936239147189e+09,'Redraft {"turn_id":6,"recall_id":1}',0,'waiting',0);
INSERT INTO "inbox" VALUES(69,NULL,5036,1.79937631936242938045e+09,'Redraft {"turn_id":19,"recall_id":1}',0,'waiting',0);
INSERT INTO "inbox" VALUES(71,'4e21b7b23ee84a584516',0,1.79937631941145420077e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(72,NULL,5030,1.79937631942041420941e+09,'Correct {"turn_id":15,"recall_id":1,"passage":{"source":"faq.csv","title":"Do you offer gift wrapping?","text":"Wrapping costs 300 RUB.","approved":true}}',0,'waiting',0);
INSERT INTO "inbox" VALUES(73,'86f2481ed9c9318b2fd8',5038,1.79937631947255754476e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(75,'83757bfdf7852c8606ca',5038,1.79937631953888559337e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(76,'b83c9fb80aeaad853992',5038,1.79937631953949308399e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(77,'7f5c961f484b5e5b5ffb',5039,1.79937631957723069195e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(79,'c9937dc73273c0d448ec',5040,1.79937631967474961284e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(82,'99c60222ac296c27fa4d',5041,1.79937631986513018613e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(84,NULL,5027,1.79937631989109444617e+09,'DropThread {}',0,'waiting',0);
INSERT INTO "inbox" VALUES(85,'5b46a3e285b7305b57f1',5041,1.79937631993156242366e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(86,'18d4778b9a8b7db96ec7',5042,1.79937631994837021831e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(87,'66645d1ad94e6dbe1dc3',5038,1.79937631996444392205e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(88,'73713de143a91cfaf676',5038,1.79937631996602082247e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(89,'80e5ca6d6aa640629ae6',5038,1.79937631996616125102e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(90,'5b308efd167eb6316d6e',5038,1.79937632001138043402e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(91,'5ee78403772e74713e9f',5039,1.79937632001199150078e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(92,'3a7a732e5a86d98e75ac',5040,1.79937632001216197014e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(93,'348e7b924d6399a7e068',5042,1.79937632001225447653e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(94,'08788d31a51070237c3a',5041,1.79937632001231646535e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(95,'760a81559af82c4e459d',5038,1.79937632001282858847e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(96,'fff8d78e3717e84598d5',5003,1.79937632001293945313e+09,'',0,'done',0);
INSERT INTO "inbox" VALUES(97,NULL,5041,1.79937632003812479977e+09,'Forget {"report_to":5041,"language":"en"}',0,'waiting',0);
INSERT INTO "inbox" VALUES(98,'3c2dac9023baf2c0c192',0,1.79937632018641853332e+09,'DeskChanged {}',0,'waiting',0);
CREATE TABLE lessons (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	at DOUBLE NOT NULL,
	ticket_id INTEGER,
	kind TEXT NOT NULL,
	question TEXT NOT NULL,
	text TEXT NOT NULL,
	state TEXT NOT NULL,
	message_id INTEGER,
	original TEXT,
	revision INTEGER NOT NULL
);
CREATE TABLE links (
	id INTEGER NOT NULL,
	desk_id INTEGER NOT NULL,
	desk_message_id INTEGER NOT NULL,
	customer_id INTEGER NOT NULL,
	customer_message_id INTEGER,
	whole BOOLEAN NOT NULL,
	slot TEXT,
	PRIMARY KEY (id)
);
INSERT INTO "links" VALUES(1,-1002000005001,3,5006,NULL,0,'card:1');
INSERT INTO "links" VALUES(2,-1002000005001,5,5007,NULL,0,'card:2');
INSERT INTO "links" VALUES(3,-1002000005001,7,5016,NULL,0,'card:3');
INSERT INTO "links" VALUES(4,-1002000005001,9,5021,NULL,0,'card:4');
INSERT INTO "links" VALUES(5,-1002000005001,10,5021,4,1,NULL);
INSERT INTO "links" VALUES(6,-1002000005001,13,5023,NULL,0,'card:5');
INSERT INTO "links" VALUES(7,-1002000005001,15,5024,NULL,0,'card:6');
INSERT INTO "links" VALUES(8,-1002000005001,19,5026,NULL,0,NULL);
INSERT INTO "links" VALUES(9,-1002000005001,21,5026,4,1,NULL);
INSERT INTO "links" VALUES(10,-1002000005001,23,5027,NULL,0,'card:8');
INSERT INTO "links" VALUES(11,-1002000005001,24,5027,NULL,0,'inside');
INSERT INTO "links" VALUES(12,-1002000005001,25,5027,NULL,0,NULL);
INSERT INTO "links" VALUES(13,-1002000005001,27,5028,NULL,0,'card:9');
INSERT INTO "links" VALUES(14,-1002000005001,29,5028,4,1,NULL);
INSERT INTO "links" VALUES(15,-1002000005001,30,5028,NULL,0,'inside');
INSERT INTO "links" VALUES(16,-1002000005001,31,5028,NULL,0,'card:10');
INSERT INTO "links" VALUES(17,-1002000005001,33,5029,NULL,0,'card:11');
INSERT INTO "links" VALUES(18,-1002000005001,35,5031,NULL,0,'card:12');
INSERT INTO "links" VALUES(19,-1002000005001,37,5032,NULL,0,'card:13');
INSERT INTO "links" VALUES(20,-1002000005001,40,5034,NULL,0,'card:14');
INSERT INTO "links" VALUES(21,-1002000005001,42,5036,NULL,0,'card:15');
INSERT INTO "links" VALUES(22,-1002000005001,44,5038,NULL,0,'card:16');
INSERT INTO "links" VALUES(23,-1002000005001,46,5038,4,1,NULL);
INSERT INTO "links" VALUES(24,-1002000005001,45,5038,5,1,NULL);
INSERT INTO "links" VALUES(25,-1002000005001,49,5039,NULL,0,'card:17');
INSERT INTO "links" VALUES(26,-1002000005001,51,5040,NULL,0,'card:18');
INSERT INTO "links" VALUES(27,-1002000005001,53,5039,NULL,0,'inside');
INSERT INTO "links" VALUES(28,-1002000005001,54,5038,NULL,0,'inside');
CREATE TABLE messages (
	id INTEGER NOT NULL,
	ticket_id INTEGER NOT NULL,
	at DOUBLE NOT NULL,
	author TEXT NOT NULL,
	text TEXT NOT NULL,
	kind TEXT NOT NULL,
	telegram_id INTEGER,
	pending TEXT,
	PRIMARY KEY (id)
);
INSERT INTO "messages" VALUES(1,1,1.79937631682308864589e+09,'customer','Where is my order 41000?','text',2,NULL);
INSERT INTO "messages" VALUES(2,1,1.79937631723043608665e+09,'bot','I only show an order to its owner. To confirm that 41000 is yours, share your phone number with the button below, or send /human.','text',NULL,NULL);
INSERT INTO "messages" VALUES(3,2,1.79937631727955150602e+09,'customer','Where is my order 41000?','text',2,NULL);
INSERT INTO "messages" VALUES(4,2,1.79937631730324053766e+09,'bot','I only show an order to its owner. To confirm that 41000 is yours, share your phone number with the button below, or send /human.','text',NULL,NULL);
INSERT INTO "messages" VALUES(5,2,1.79937631732726907723e+09,'customer','','contact',4,'{"kind":"contact","phone":"+79160041000"}');
INSERT INTO "messages" VALUES(6,3,1.79937631733207774155e+09,'customer','I want my money back for order 41001','text',2,NULL);
INSERT INTO "messages" VALUES(7,3,1.79937631735621428492e+09,'bot','I''ve passed your refund request for order 41001 to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(8,4,1.79937631763951706885e+09,'customer','I want my money back for order 41002','text',2,NULL);
INSERT INTO "messages" VALUES(9,4,1.79937631769437909132e+09,'bot','I''ve passed your refund request for order 41002 to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(10,5,1.79937631787786436084e+09,'customer','','voice',2,'{"kind":"voice","voice":{"file_id":"file5011","seconds":3}}');
INSERT INTO "messages" VALUES(11,6,1.799376317880007267e+09,'customer','','photo',2,'{"kind":"photo","album":"5012"}');
INSERT INTO "messages" VALUES(12,6,1.7993763178830349445e+09,'customer','','photo',3,'{"kind":"photo","album":"5012"}');
INSERT INTO "messages" VALUES(13,6,1.79937631788643026347e+09,'customer','Paid with **** **** **** 1111','photo',4,'{"kind":"photo","body":{"text":"Paid with **** **** **** 1111"},"masked":true,"reply_to":2}');
INSERT INTO "messages" VALUES(14,7,1.79937631790644073483e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(15,7,1.79937631790644073483e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(16,7,1.7993763179165232182e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(17,8,1.79937631798123312001e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(18,8,1.79937631798123312001e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(19,8,1.79937631799776196483e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(20,8,1.79937631803127694131e+09,'customer','The colour is red','text',4,NULL);
INSERT INTO "messages" VALUES(21,9,1.79937631807065486909e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(22,9,1.79937631807065486909e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(23,9,1.79937631809485483165e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(24,10,1.79937631815542793279e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(25,10,1.79937631815542793279e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(26,10,1.79937631816930270192e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(27,10,1.79937631823153686518e+09,'operator','','voice',16,NULL);
INSERT INTO "messages" VALUES(28,11,1.7993763182415671349e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(29,11,1.7993763182415671349e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(30,11,1.79937631828157830245e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(31,11,1.79937631832588839538e+09,'customer','Is anyone there?','text',4,NULL);
INSERT INTO "messages" VALUES(32,12,1.79937631833568167688e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(33,12,1.79937631833568167688e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(34,12,1.79937631835679554938e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(35,13,1.79937631847249746323e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(36,13,1.79937631847249746323e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(37,12,1.79937631847434067727e+09,'bot','We''ve closed this request. If anything else comes up, just write. How did we do?','text',NULL,NULL);
INSERT INTO "messages" VALUES(38,13,1.79937631852166247375e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(39,13,1.79937631857320475578e+09,'customer','How long is the warranty?','text',4,NULL);
INSERT INTO "messages" VALUES(40,14,1.79937631860686492917e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(41,14,1.79937631860686492917e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(42,14,1.79937631863709306722e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(43,15,1.79937631875856757159e+09,'customer','Do you offer gift wrapping?','text',2,NULL);
INSERT INTO "messages" VALUES(44,15,1.79937631879729700084e+09,'bot','Wrapping costs 200 RUB.','text',NULL,NULL);
INSERT INTO "messages" VALUES(45,16,1.79937631881463217737e+09,'customer','How long is the warranty?','text',2,NULL);
INSERT INTO "messages" VALUES(46,16,1.79937631887764406201e+09,'bot','I''ve passed your message to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(47,17,1.79937631891871380801e+09,'customer','How long is the warranty?','text',2,NULL);
INSERT INTO "messages" VALUES(48,17,1.79937631895278954503e+09,'bot','I''ve passed your message to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(49,17,1.79937631898619604118e+09,'operator','The warranty lasts 12 months.','text',NULL,NULL);
INSERT INTO "messages" VALUES(50,18,1.79937631903577852253e+09,'customer','How long is the warranty?','text',2,NULL);
INSERT INTO "messages" VALUES(51,18,1.79937631907764363286e+09,'bot','I''ve passed your message to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(52,19,1.79937631914570283888e+09,'customer','Do you offer gift wrapping?','text',2,NULL);
INSERT INTO "messages" VALUES(53,19,1.79937631916556477545e+09,'bot','I''ve passed your message to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(54,20,1.799376319490035057e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(55,20,1.799376319490035057e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(56,20,1.79937631950703048706e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(57,20,1.79937631954576277731e+09,'customer','Which width is it?','text',4,NULL);
INSERT INTO "messages" VALUES(58,20,1.79937631955310463902e+09,'operator','Let me check','text',45,NULL);
INSERT INTO "messages" VALUES(59,21,1.79937631959690546995e+09,'customer','I have a question','text',2,NULL);
INSERT INTO "messages" VALUES(60,21,1.79937631959690546995e+09,'customer','','person',2,NULL);
INSERT INTO "messages" VALUES(61,21,1.79937631962222790724e+09,'bot','Of course. I''ve asked the team to join. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(62,22,1.79937631967783737184e+09,'customer','I want my money back for order 41004','text',2,NULL);
INSERT INTO "messages" VALUES(63,22,1.79937631970992040634e+09,'bot','I''ve passed your refund request for order 41004 to the team. They''ll reply here.','text',NULL,NULL);
INSERT INTO "messages" VALUES(64,23,1.79937631988375926024e+09,'customer','Hello','text',2,NULL);
INSERT INTO "messages" VALUES(65,23,1.79937631991438961023e+09,'bot','Hello! How can I help?','text',NULL,NULL);
INSERT INTO "messages" VALUES(66,20,1.79937631997369098667e+09,'customer','Thanks for checking','text',6,NULL);
INSERT INTO "messages" VALUES(67,20,1.79937631998051714892e+09,'customer','Charged to **** **** **** 1111','photo',7,NULL);
INSERT INTO "messages" VALUES(68,20,1.79937632004785275454e+09,'operator','It is size M','text',52,NULL);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	chat_id INTEGER NOT NULL,
	customer_id INTEGER,
	at DOUBLE NOT NULL,
	payload TEXT NOT NULL,
	bundle TEXT,
	can_wait BOOLEAN NOT NULL
);
INSERT INTO "outbox" VALUES(67,0,5038,1.79937631997369098667e+09,'{"kind":"text","body":{"text":"Thanks for checking","entities":[]},"sources":[6],"whole":true,"reply_to":5,"inside":false}','words',0);
INSERT INTO "outbox" VALUES(68,0,5038,1.79937631998051714892e+09,'{"kind":"copy","from_chat":5038,"sources":[7],"caption":{"text":"Charged to **** **** **** 1111","entities":[]}}','media:7',0);
INSERT INTO "outbox" VALUES(69,0,5038,1.79937631998372387885e+09,'{"kind":"edit","source":4,"body":{"text":"Which width is it?","entities":[]},"is_caption":false}',NULL,0);
INSERT INTO "outbox" VALUES(70,5041,NULL,1.79937632003725409514e+09,'{"kind":"unbutton","message_id":5}',NULL,0);
INSERT INTO "outbox" VALUES(71,5038,5038,1.79937632004785275454e+09,'{"kind":"copy","from_chat":-1002000005001,"sources":[52],"reply_to":46}',NULL,0);
INSERT INTO "outbox" VALUES(72,5042,5042,1.79937632008629655837e+09,'{"kind":"text","body":{"text":"Nothing was erased.","entities":[]},"sources":[],"whole":false,"replacing":3,"inside":false}',NULL,0);
INSERT INTO "outbox" VALUES(73,0,5040,1799376320.09784,'{"kind":"text","body":{"text":"Reply with the amount to refund, up to RUB 4,990. The customer won''t see it.","entities":[]},"markup":{"inline_keyboard":[[{"text":"Keep the amount","callback_data":"d:same_amount:5040:18:0"}]]},"sources":[],"whole":false,"quoting":51,"thread_id":50,"inside":true}',NULL,0);
INSERT INTO "outbox" VALUES(74,5003,5003,1.79937632011163735389e+09,'{"kind":"upload","name":"stats.png","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","as_photo":true}',NULL,0);
INSERT INTO "outbox" VALUES(75,5003,5003,1.79937632011163735389e+09,'{"kind":"text","body":{"text":"2 January – 8 January: 23 tickets\nBot helped, confirmed: 0 (0%)\nBot answered, no feedback: 6 (26%)\nPassed to people: 17 (74%)\n\nWhat they were about\nAsked for a person: 10 (43%)\nQuestion: 5 (22%)\nRefund: 3 (13%)\nOther: 2 (9%)\nOrder status: 2 (9%)\nSmall talk: 1 (4%)\n\nWaiting for a reply\nBot: median 39 ms, 90% within 407 ms\nPeople: median 46 ms, 90% within 62 ms\nNo reply from a person: 14\n\nModels\ngpt-5.6-luna: $0.00288, 18 calls\ngpt-5.6-terra: $0.01, 9 calls\nPer ticket: $0.00075\n\nThe bot could not answer\n1 × How long is the warranty?","entities":[{"type":"bold","offset":0,"length":33},{"type":"bold","offset":127,"length":20},{"type":"bold","offset":266,"length":19},{"type":"bold","offset":390,"length":6},{"type":"bold","offset":482,"length":24}]},"markup":{"inline_keyboard":[[{"text":"Today","callback_data":"d:stats:5003:0:1"},{"text":"30 days","callback_data":"d:stats:5003:0:30"}]]},"sources":[],"whole":false,"inside":false}',NULL,0);
INSERT INTO "outbox" VALUES(76,0,5039,1.79937632012174367904e+09,'{"kind":"text","body":{"text":"🙋 Asks for a person\nAssigned\nticket 21\n\nI have a question\n\nTaken by Olga","entities":[{"type":"bold","offset":0,"length":20},{"type":"blockquote","offset":41,"length":17}]},"markup":{"inline_keyboard":[[{"text":"Suggest a reply","callback_data":"d:redraft:5039:17:0"}],[{"text":"Close","callback_data":"d:close:5039:17:0"}]]},"sources":[],"whole":false,"inside":false}','card:17',1);
INSERT INTO "outbox" VALUES(77,0,5039,1.79937632012174367904e+09,'{"kind":"text","body":{"text":"Olga has this ticket.","entities":[]},"sources":[],"whole":false,"quoting":53,"thread_id":48,"inside":false}',NULL,0);
INSERT INTO "outbox" VALUES(78,0,5039,1.79937632012174367904e+09,'{"kind":"retitle"}','title',1);
INSERT INTO "outbox" VALUES(79,0,5038,1.79937632014797377582e+09,'{"kind":"upload","name":"tickets_2026-12-10_2027-01-08.csv","data":"77u_dGlja2V0LG9wZW5lZCxjbG9zZWQsY3VzdG9tZXJfaWQsY3VzdG9tZXIsaW50ZW50LG91dGNvbWUsaGFuZF9vZmZfcmVhc29uLG9yZGVycyxvcGVyYXRvcixzZWNvbmRzX3RvX29wZXJhdG9yLHJhdGluZyxjb3N0X3VzZCxmaXJzdF9tZXNzYWdlDQoxLDIwMjctMDEtMDggMDI6NDU6MTYsLDUwMDQsQXNrZWQsb3JkZXJfc3RhdHVzLHNpbGVudCwsLCwsLDAuMDAwMTYsV2hlcmUgaXMgbXkgb3JkZXIgNDEwMDA_DQoyLDIwMjctMDEtMDggMDI6NDU6MTcsLDUwMDUsQ29udGFjdCxvcmRlcl9zdGF0dXMsc2lsZW50LCwsLCwsMC4wMDAxNixXaGVyZSBpcyBteSBvcmRlciA0MTAwMD8NCjMsMjAyNy0wMS0wOCAwMjo0NToxNywsNTAwNixQcm9wb3NlZCxyZWZ1bmQsZXNjYWxhdGVkLGFwcHJvdmFsLDQxMDAxLCwsLDAuMDAzNjgsSSB3YW50IG15IG1vbmV5IGJhY2sgZm9yIG9yZGVyIDQxMDAxDQo0LDIwMjctMDEtMDggMDI6NDU6MTcsLDUwMDcsQXBwcm92ZWQscmVmdW5kLGVzY2FsYXRlZCxhcHByb3ZhbCw0MTAwMixPbGdhLCwsMC4wMDE5MixJIHdhbnQgbXkgbW9uZXkgYmFjayBmb3Igb3JkZXIgNDEwMDINCjUsMjAyNy0wMS0wOCAwMjo0NToxNywsNTAwOSxWb2ljZSwsc2lsZW50LCwsLCwsMCwNCjYsMjAyNy0wMS0wOCAwMjo0NToxNywsNTAxMCxQaG90b3MsLHNpbGVudCwsLCwsLDAsUGFpZCB3aXRoICoqKiogKioqKiAqKioqIDExMTENCjcsMjAyNy0wMS0wOCAwMjo0NToxNywsNTAxNixXcml0ZXIsaHVtYW4sZXNjYWxhdGVkLGh1bWFuLCwsLCwwLEkgaGF2ZSBhIHF1ZXN0aW9uDQo4LDIwMjctMDEtMDggMDI6NDU6MTcsLDUwMjEsRWRpdG9yLGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsLCwsMCxJIGhhdmUgYSBxdWVzdGlvbg0KOSwyMDI3LTAxLTA4IDAyOjQ1OjE4LCw1MDIzLERlYWRMZXR0ZXIsaHVtYW4sZXNjYWxhdGVkLGh1bWFuLCwsLCwwLEkgaGF2ZSBhIHF1ZXN0aW9uDQoxMCwyMDI3LTAxLTA4IDAyOjQ1OjE4LCw1MDI0LFVuZGVsaXZlcmVkLGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsT2xnYSwwLCwwLEkgaGF2ZSBhIHF1ZXN0aW9uDQoxMSwyMDI3LTAxLTA4IDAyOjQ1OjE4LCw1MDI2LFJlcG9zdGVkLGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsLCwsMCxJIGhhdmUgYSBxdWVzdGlvbg0KMTIsMjAyNy0wMS0wOCAwMjo0NToxOCwyMDI3LTAxLTA4IDAyOjQ1OjE4LDUwMjcsQ2xvc2VkLGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsT2xnYSwsLDAsSSBoYXZlIGEgcXVlc3Rpb24NCjEzLDIwMjctMDEtMDggMDI6NDU6MTgsLDUwMjgsU3VnZ2VzdGVkLGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsLCwsMCxJIGhhdmUgYSBxdWVzdGlvbg0KMTQsMjAyNy0wMS0wOCAwMjo0NToxOCwsNTAyOSxSZW1pbmRlZCxodW1hbixlc2NhbGF0ZWQsaHVtYW4sLCwsLDAsSSBoYXZlIGEgcXVlc3Rpb24NCjE1LDIwMjctMDEtMDggMDI6NDU6MTgsLDUwMzAsQ29ycmVjdGVkLHF1ZXN0aW9uLHNpbGVudCwsLCwsLDAuMDAwMTYsRG8geW91IG9mZmVyIGdpZnQgd3JhcHBpbmc_DQoxNiwyMDI3LTAxLTA4IDAyOjQ1OjE4LCw1MDMxLFVudmVyaWZpZWQscXVlc3Rpb24sZXNjYWxhdGVkLHVudmVyaWZpZWQsLCwsLDAuMDA1MTIsSG93IGxvbmcgaXMgdGhlIHdhcnJhbnR5Pw0KMTcsMjAyNy0wMS0wOCAwMjo0NToxOCwsNTAzMixSZXZpZXdlZCxxdWVzdGlvbixlc2NhbGF0ZWQscmV2aWV3X2ZpcnN0LCwsMCwsMC4wMDE5MixIb3cgbG9uZyBpcyB0aGUgd2FycmFudHk_DQoxOCwyMDI3LTAxLTA4IDAyOjQ1OjE5LCw1MDM0LENhbGxiYWNrLHF1ZXN0aW9uLGVzY2FsYXRlZCxyZXZpZXdfZmlyc3QsLCwsLDAuMDAxOTIsSG93IGxvbmcgaXMgdGhlIHdhcnJhbnR5Pw0KMTksMjAyNy0wMS0wOCAwMjo0NToxOSwsNTAzNixSZWRyYWZ0ZWQscXVlc3Rpb24sZXNjYWxhdGVkLHJldmlld19maXJzdCwsLCwsMC4wMDAxNixEbyB5b3Ugb2ZmZXIgZ2lmdCB3cmFwcGluZz8NCjIwLDIwMjctMDEtMDggMDI6NDU6MTksLDUwMzgsT3V0Ym94LGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsT2xnYSwwLCwwLEkgaGF2ZSBhIHF1ZXN0aW9uDQoyMSwyMDI3LTAxLTA4IDAyOjQ1OjE5LCw1MDM5LEFzc2lnbmVkLGh1bWFuLGVzY2FsYXRlZCxodW1hbiwsT2xnYSwsLDAsSSBoYXZlIGEgcXVlc3Rpb24NCjIyLDIwMjctMDEtMDggMDI6NDU6MTksLDUwNDAsUGFydGlhbCxyZWZ1bmQsZXNjYWxhdGVkLGFwcHJvdmFsLDQxMDA0LCwsLDAuMDAxOTIsSSB3YW50IG15IG1vbmV5IGJhY2sgZm9yIG9yZGVyIDQxMDA0DQoyMywyMDI3LTAxLTA4IDAyOjQ1OjE5LCw1MDQxLEVyYXNlZCxzbWFsbHRhbGssc2lsZW50LCwsLCwsMC4wMDAxNixIZWxsbw0K","as_photo":false,"thread_id":43}',NULL,0);
CREATE TABLE recalls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	at DOUBLE NOT NULL,
	version TEXT NOT NULL,
	corrected_by TEXT
);
INSERT INTO "recalls" VALUES(1,1.79937631934799361233e+09,'79e10d54d0bc','Adam');
CREATE TABLE saved_replies (
	name TEXT NOT NULL,
	text TEXT NOT NULL,
	PRIMARY KEY (name)
);
CREATE TABLE spend (
	day TEXT NOT NULL,
	model TEXT NOT NULL,
	calls INTEGER NOT NULL,
	cost DOUBLE NOT NULL,
	PRIMARY KEY (day, model)
);
INSERT INTO "spend" VALUES('2027-01-08','gpt-5.6-luna',18,2.8799999999999997477e-03);
INSERT INTO "spend" VALUES('2027-01-08','gpt-5.6-terra',9,1.44000000000000030753e-02);
CREATE TABLE tickets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	customer_id INTEGER NOT NULL,
	opened_at DOUBLE NOT NULL,
	active_at DOUBLE NOT NULL,
	status TEXT NOT NULL,
	intent TEXT,
	language TEXT,
	discussed TEXT NOT NULL,
	pause TEXT,
	owner TEXT,
	handed_at DOUBLE,
	answered_at DOUBLE,
	waiting_since DOUBLE,
	reminders INTEGER NOT NULL,
	reminded_at DOUBLE NOT NULL,
	quiet_until DOUBLE NOT NULL,
	due_at DOUBLE,
	closed_at DOUBLE,
	confirmed BOOLEAN NOT NULL,
	rating INTEGER,
	study_at DOUBLE,
	studied INTEGER NOT NULL
);
INSERT INTO "tickets" VALUES(1,5004,1.79937631682308864589e+09,1.79937631723043608665e+09,'customer','order_status','en','[]','["1f20b0d8-98f2-6d1b-8003-3a0062dc9980","98a24c448a0d5c9c6f0d8427955e01f7"]',NULL,NULL,NULL,NULL,0,0.0,0.0,1.79998111723043608669e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(2,5005,1.79937631727955150602e+09,1.79937631732726907723e+09,'bot','order_status','en','[]','["1f20b0d8-99a7-66e0-8003-e142517e4613","574509bad2a33d4be982af56a932fe2c"]',NULL,NULL,NULL,NULL,0,0.0,0.0,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(3,5006,1.79937631733207774155e+09,1.79937631735621428492e+09,'reviewer','refund','en','["41001"]','["1f20b0d8-9a24-61d0-8005-960af8681202","b0e47db73c37699424e1f2f07d71d659"]',NULL,1.79937631735621428492e+09,NULL,1.79937631735621428492e+09,0,0.0,0.0,1.79937721735621428487e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(4,5007,1.79937631763951706885e+09,1.79937631769437909132e+09,'reviewer','refund','en','["41002"]','["1f20b0d8-9d51-6a25-8005-22b32eb8822f","af22d6fc1f7becbb39c2baa9d0941b0b"]','Olga',1.79937631769437909132e+09,NULL,1.79937631769437909132e+09,0,0.0,0.0,1.79937721769437909127e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(5,5009,1.79937631787786436084e+09,1.79937631787786436084e+09,'bot',NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,0,0.0,0.0,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(6,5010,1.799376317880007267e+09,1.79937631788643026347e+09,'bot',NULL,NULL,'[]',NULL,NULL,NULL,NULL,NULL,0,0.0,0.0,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(7,5016,1.79937631790644073483e+09,1.7993763179165232182e+09,'operator','human','en','[]','["1f20b0d8-9f7f-6bf7-8001-a7bc6dde0966","2dafffd7dcd6522daa6bc410d70f1bfe"]',NULL,1.7993763179165232182e+09,NULL,1.7993763179165232182e+09,0,0.0,0.0,1.79937721791652321815e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(8,5021,1.79937631798123312001e+09,1.79937631803127694131e+09,'operator','human','en','[]','["1f20b0d8-a04a-6cf4-8001-46131f0db841","b299183c7227f27ab401375c3c53e2a9"]',NULL,1.79937631799776196483e+09,NULL,1.79937631799776196483e+09,0,0.0,0.0,1.79937721799776196478e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(9,5023,1.79937631807065486909e+09,1.79937631809485483165e+09,'operator','human','en','[]','["1f20b0d8-a119-657c-8001-aa8213c528e2","6ac69ac1f878681deacb21fe033ef5a7"]',NULL,1.79937631809485483165e+09,NULL,1.79937631809485483165e+09,0,0.0,0.0,1.79937721809485483173e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(10,5024,1.79937631815542793279e+09,1.79937631823153686518e+09,'operator','human','en','[]','["1f20b0d8-a1e9-60ad-8001-96d2473e3d8d","110dd29cab74c94f43beddec18f5d711"]','Olga',1.79937631816930270192e+09,1.79937631823153686518e+09,NULL,0,0.0,1.79937811823153686521e+09,1.79954911823153686526e+09,NULL,0,NULL,1.79937636323153686522e+09,0);
INSERT INTO "tickets" VALUES(11,5026,1.7993763182415671349e+09,1.79937631832588839538e+09,'operator','human','en','[]','["1f20b0d8-a2dc-65ec-8001-862869cbbbc0","7ed713d0a7f5109d0b3c70e0c16141e4"]',NULL,1.79937631828157830245e+09,NULL,1.79937631828157830245e+09,0,0.0,0.0,1.7993772182815783024e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(12,5027,1.79937631833568167688e+09,1.79937631847434067727e+09,'closed','human','en','[]',NULL,'Olga',1.79937631835679554938e+09,NULL,NULL,0,0.0,0.0,NULL,1.79937631847434067727e+09,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(13,5028,1.79937631847249746323e+09,1.79937631857320475578e+09,'operator','human','en','[]','["1f20b0d8-a51e-60c7-8001-4631c297cb24","2124b641e6ad94bd9f9909d3a5303244"]',NULL,1.79937631852166247375e+09,NULL,1.79937631852166247375e+09,0,0.0,0.0,1.79937721852166247369e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(14,5029,1.79937631860686492917e+09,1.79937631863709306722e+09,'operator','human','en','[]','["1f20b0d8-a653-6492-8001-b2dbabc246c0","1a025fa9af2aecc04a50f28436ef079f"]',NULL,1.79937631863709306722e+09,NULL,1.79937271863709306722e+09,0,0.0,0.0,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(15,5030,1.79937631875856757159e+09,1.79937631879729700084e+09,'customer','question','en','[]',NULL,NULL,NULL,NULL,NULL,0,0.0,0.0,1.7994627187972970009e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(16,5031,1.79937631881463217737e+09,1.79937631887764406201e+09,'operator','question','en','[]','["1f20b0d8-a8a1-6e31-800a-9bc898cd44a5","37d687418e652f062d584de1dbc5dedf"]',NULL,1.79937631887764406201e+09,NULL,1.79937631887764406201e+09,0,0.0,0.0,1.79937721887764406208e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(17,5032,1.79937631891871380801e+09,1.79937631898619604118e+09,'customer','question','en','[]','["1f20b0d8-a957-6e29-8006-d711e786f150","0f475d42c8aa790f0cca07ce4c0a28d3"]',NULL,1.79937631895278954503e+09,1.79937631898619604118e+09,NULL,0,0.0,1.79937811898619604107e+09,1.79998111898619604113e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(18,5034,1.79937631903577852253e+09,1.79937631907764363286e+09,'reviewer','question','en','[]','["1f20b0d8-aa95-61df-8006-e9f3c0e44938","43988e4845ef241a40feb0f7858df236"]',NULL,1.79937631907764363286e+09,NULL,1.79937631907764363286e+09,0,0.0,0.0,1.7993772190776436329e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(19,5036,1.79937631914570283888e+09,1.79937631916556477545e+09,'reviewer','question','en','[]','["1f20b0d8-ab67-67d0-8003-eb4e2fd8c097","cfba8e50ffcfd2f7d3673fc7e8a03f06"]',NULL,1.79937631916556477545e+09,NULL,1.79937631916556477545e+09,0,0.0,0.0,1.79937721916556477548e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(20,5038,1.799376319490035057e+09,1.79937632004785275454e+09,'operator','human','en','[]','["1f20b0d8-aea4-6ef8-8001-757e142be1bc","3d2ed31a0506c6a7a02e7777c8366438"]','Olga',1.79937631950703048706e+09,1.79937631955310463902e+09,NULL,0,0.0,1.79937812004785275456e+09,1.79954912004785275462e+09,NULL,0,NULL,1.79937636504785275458e+09,0);
INSERT INTO "tickets" VALUES(21,5039,1.79937631959690546995e+09,1.79937632012174367904e+09,'operator','human','en','[]','["1f20b0d8-afbd-6c49-8001-52794272801a","641418c8750978584d5d096eb5787cb2"]','Olga',1.79937631962222790724e+09,NULL,1.79937631962222790724e+09,0,0.0,0.0,1.79937721962222790719e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(22,5040,1.79937631967783737184e+09,1.79937631970992040634e+09,'reviewer','refund','en','["41004"]','["1f20b0d8-b093-6894-8005-567dcbba79e2","bbefef3e16942399831c0145d98c7a7c"]',NULL,1.79937631970992040634e+09,NULL,1.79937631970992040634e+09,0,0.0,0.0,1.79937721970992040637e+09,NULL,0,NULL,NULL,0);
INSERT INTO "tickets" VALUES(23,5041,1.79937631988375926024e+09,1.79937631991438961023e+09,'customer','smalltalk','en','[]',NULL,NULL,NULL,NULL,NULL,0,0.0,0.0,1.79946271991438961029e+09,NULL,0,NULL,NULL,0);
CREATE TABLE topics (
	desk_id INTEGER NOT NULL,
	thread_id INTEGER NOT NULL,
	customer_id INTEGER NOT NULL,
	name TEXT NOT NULL,
	gone BOOLEAN NOT NULL,
	PRIMARY KEY (desk_id, thread_id)
);
INSERT INTO "topics" VALUES(-1002000005001,2,5006,'🟠 Proposed',0);
INSERT INTO "topics" VALUES(-1002000005001,4,5007,'🟠 Approved',0);
INSERT INTO "topics" VALUES(-1002000005001,6,5016,'🔴 Writer',0);
INSERT INTO "topics" VALUES(-1002000005001,8,5021,'🔴 Editor',0);
INSERT INTO "topics" VALUES(-1002000005001,12,5023,'🔴 DeadLetter',0);
INSERT INTO "topics" VALUES(-1002000005001,14,5024,'🟢 Undelivered',0);
INSERT INTO "topics" VALUES(-1002000005001,18,5026,'🔴 Reposted',1);
INSERT INTO "topics" VALUES(-1002000005001,20,5026,'🔴 Reposted',0);
INSERT INTO "topics" VALUES(-1002000005001,22,5027,'✅ Closed',0);
INSERT INTO "topics" VALUES(-1002000005001,26,5028,'🔴 Suggested',0);
INSERT INTO "topics" VALUES(-1002000005001,32,5029,'🔴 Reminded',0);
INSERT INTO "topics" VALUES(-1002000005001,34,5031,'🔴 Unverified',0);
INSERT INTO "topics" VALUES(-1002000005001,36,5032,'✅ Reviewed',0);
INSERT INTO "topics" VALUES(-1002000005001,39,5034,'🟠 Callback',0);
INSERT INTO "topics" VALUES(-1002000005001,41,5036,'🟠 Redrafted',0);
INSERT INTO "topics" VALUES(-1002000005001,43,5038,'🟢 Outbox',0);
INSERT INTO "topics" VALUES(-1002000005001,48,5039,'🔴 Assigned',0);
INSERT INTO "topics" VALUES(-1002000005001,50,5040,'🟠 Partial',0);
CREATE TABLE turns (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	ticket_id INTEGER NOT NULL,
	at DOUBLE NOT NULL,
	intent TEXT NOT NULL,
	stage TEXT NOT NULL,
	reason TEXT,
	form TEXT,
	said TEXT NOT NULL,
	reply TEXT NOT NULL,
	sent BOOLEAN NOT NULL,
	offline BOOLEAN NOT NULL,
	waited DOUBLE NOT NULL,
	path TEXT NOT NULL,
	orders TEXT NOT NULL,
	drafts TEXT NOT NULL,
	calls TEXT NOT NULL,
	cost DOUBLE NOT NULL,
	recall_id INTEGER
);
INSERT INTO "turns" VALUES(1,1,1.79937631723043608665e+09,'order_status','ask_client',NULL,NULL,'["Where is my order 41000?"]','I only show an order to its owner. To confirm that 41000 is yours, share your phone number with the button below, or send /human.',1,0,4.07347440719604492187e-01,'[["triage",363.0],["orders",0.0],["assess",0.0],["ask_client",0.0]]','[]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(2,2,1.79937631730324053766e+09,'order_status','ask_client',NULL,NULL,'["Where is my order 41000?"]','I only show an order to its owner. To confirm that 41000 is yours, share your phone number with the button below, or send /human.',1,0,2.36890316009521484375e-02,'[["triage",9.1],["orders",0.0],["assess",0.0],["ask_client",0.0]]','[]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(3,3,1.79937631735621428492e+09,'refund','review','approval','request','["I want my money back for order 41001"]','',0,0,2.413654327392578125e-02,'[["triage",8.6],["orders",0.0],["assess",0.0],["quote",0.4],["gate",0.0],["review",0.0]]','[{"number":"41001","status":"delivered","created_at":"2027-01-05T02:45:17.321796Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41001RU","eta":"2027-01-10"}]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(4,3,1.79937631755631661416e+09,'refund','review','suggestion','draft','[]','Wrapping costs 200 RUB.',0,0,1.61216259002685546875e-01,'[["triage",0.0],["orders",6.7],["history",3.9],["policies",0.6],["assess",0.0],["draft",7.3],["verify",115.7],["gate",0.0],["review",0.0]]','[{"number":"41001","status":"delivered","created_at":"2027-01-05T02:45:17.321796Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41001RU","eta":"2027-01-10"}]','[["Wrapping costs 200 RUB.",[]]]','[{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',0.00176,NULL);
INSERT INTO "turns" VALUES(5,4,1.79937631769437909132e+09,'refund','review','approval','request','["I want my money back for order 41002"]','',0,0,5.486202239990234375e-02,'[["triage",15.9],["orders",0.0],["assess",0.0],["quote",0.5],["gate",0.0],["review",0.0]]','[{"number":"41002","status":"delivered","created_at":"2027-01-05T02:45:17.635267Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41002RU","eta":"2027-01-10"}]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(6,4,1.79937631778939080237e+09,'refund','review','suggestion','draft','[]','Wrapping costs 200 RUB.',0,0,7.44159221649169921875e-02,'[["triage",0.0],["orders",4.9],["history",4.5],["policies",0.4],["assess",0.0],["draft",22.6],["verify",18.3],["gate",0.0],["review",0.0]]','[{"number":"41002","status":"delivered","created_at":"2027-01-05T02:45:17.635267Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41002RU","eta":"2027-01-10"}]','[["Wrapping costs 200 RUB.",[]]]','[{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',0.00176,NULL);
INSERT INTO "turns" VALUES(7,7,1.7993763179165232182e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,1.00824832916259765625e-02,'[["triage",0.0],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(8,8,1.79937631799776196483e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,1.65288448333740234375e-02,'[["triage",0.0],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(9,9,1.79937631809485483165e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,2.4199962615966796875e-02,'[["triage",0.6],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(10,10,1.79937631816930270192e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,1.38747692108154296875e-02,'[["triage",0.0],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(11,11,1.79937631828157830245e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,4.00111675262451171875e-02,'[["triage",0.1],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(12,12,1.79937631835679554938e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,2.1113872528076171875e-02,'[["triage",0.0],["escalate",3.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(13,13,1.79937631852166247375e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,4.91650104522705078125e-02,'[["triage",0.0],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(14,14,1.79937631863709306722e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,3.0228137969970703125e-02,'[["triage",0.0],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(15,15,1.79937631879729700084e+09,'question','reply','from_record','approved','["Do you offer gift wrapping?"]','Wrapping costs 200 RUB.',1,0,3.87294292449951171875e-02,'[["triage",26.6],["quote",0.0],["gate",0.0],["reply",0.0]]','[]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(16,16,1.79937631887764406201e+09,'question','escalate','unverified','draft','["How long is the warranty?"]','It lasts 12 months.',0,0,6.30118846893310546875e-02,'[["triage",6.5],["history",2.1],["policies",0.2],["assess",0.0],["draft",10.3],["verify",0.7],["draft",4.4],["verify",0.6],["draft",3.1],["verify",3.4],["gate",0.0],["escalate",0.0]]','[]','[["Гарантия действует двенадцать месяцев со дня покупки.",["the reply is in the wrong language"]],["It lasts 99 months.",["“99 months” is not in the evidence"]],["It lasts 12 months.",["The reply omits the conditions"]]]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',5.11999999999999955146e-03,NULL);
INSERT INTO "turns" VALUES(17,17,1.79937631895278954503e+09,'question','review','review_first','draft','["How long is the warranty?"]','The warranty lasts 12 months.',1,0,3.407573699951171875e-02,'[["triage",9.5],["history",0.9],["policies",0.2],["assess",0.0],["draft",3.0],["verify",3.2],["gate",0.0],["review",0.0]]','[]','[["The warranty lasts 12 months.",[]]]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',0.00192,NULL);
INSERT INTO "turns" VALUES(18,18,1.79937631907764363286e+09,'question','review','review_first','draft','["How long is the warranty?"]','The warranty lasts 12 months.',0,0,4.18651103973388671875e-02,'[["triage",7.3],["history",4.2],["policies",0.3],["assess",0.0],["draft",8.1],["verify",4.9],["gate",0.0],["review",0.0]]','[]','[["The warranty lasts 12 months.",[]]]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',0.00192,NULL);
INSERT INTO "turns" VALUES(19,19,1.79937631916556477545e+09,'question','review','review_first','approved','["Do you offer gift wrapping?"]','Wrapping costs 200 RUB.',0,0,1.98619365692138671875e-02,'[["triage",8.6],["quote",0.0],["gate",0.0],["review",0.0]]','[]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(20,3,1.79937631945419239994e+09,'refund','review','suggestion','draft','[]','Wrapping costs 300 RUB.',0,0,5.100250244140625e-02,'[["triage",0.0],["orders",17.8],["history",4.0],["policies",0.5],["assess",0.0],["draft",8.3],["verify",16.4],["gate",0.0],["review",0.0]]','[{"number":"41001","status":"delivered","created_at":"2027-01-05T02:45:17.321796Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41001RU","eta":"2027-01-10"}]','[["Wrapping costs 300 RUB.",[]]]','[{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',0.00176,NULL);
INSERT INTO "turns" VALUES(21,20,1.79937631950703048706e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,1.699542999267578125e-02,'[["triage",0.0],["escalate",0.1]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(22,21,1.79937631962222790724e+09,'human','escalate','human',NULL,'["I have a question"]','',0,0,2.5322437286376953125e-02,'[["triage",0.0],["escalate",0.0]]','[]','[]','[]',0.0,NULL);
INSERT INTO "turns" VALUES(23,22,1.79937631970992040634e+09,'refund','review','approval','request','["I want my money back for order 41004"]','',0,0,3.2083034515380859375e-02,'[["triage",10.1],["orders",0.0],["assess",0.0],["quote",0.4],["gate",0.0],["review",0.0]]','[{"number":"41004","status":"delivered","created_at":"2027-01-05T02:45:19.673592Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41004RU","eta":"2027-01-10"}]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
INSERT INTO "turns" VALUES(24,22,1.79937631977547764783e+09,'refund','review','suggestion','draft','[]','Wrapping costs 300 RUB.',0,0,4.45964336395263671875e-02,'[["triage",0.0],["orders",9.9],["history",3.1],["policies",0.5],["assess",0.0],["draft",9.3],["verify",9.7],["gate",0.0],["review",0.0]]','[{"number":"41004","status":"delivered","created_at":"2027-01-05T02:45:19.673592Z","total":"4990.00","currency":"RUB","items":[{"name":"Aurora headphones","price":"4990.00","category":"electronics"}],"address":"Linden Lane 1","carrier":"CDEK","tracking_number":"TRK41004RU","eta":"2027-01-10"}]','[["Wrapping costs 300 RUB.",[]]]','[{"model":"gpt-5.6-terra","purpose":"draft","input_tokens":500,"output_tokens":50},{"model":"gpt-5.6-luna","purpose":"verdict","input_tokens":500,"output_tokens":50}]',0.00176,NULL);
INSERT INTO "turns" VALUES(25,23,1.79937631991438961023e+09,'smalltalk','reply','from_record','smalltalk','["Hello"]','Hello! How can I help?',1,0,3.06303501129150390625e-02,'[["triage",12.1],["quote",0.0],["gate",0.0],["reply",0.0]]','[]','[]','[{"model":"gpt-5.6-luna","purpose":"triage","input_tokens":500,"output_tokens":50}]',1.59999999999999985983e-04,NULL);
CREATE INDEX ix_cards_number ON cards (number);
CREATE INDEX ix_cards_ticket_id ON cards (ticket_id);
CREATE UNIQUE INDEX one_payment_at_a_time ON cards (number) WHERE state IN ('paying', 'unknown');
CREATE INDEX ix_citations_version ON citations (version);
CREATE INDEX inbox_waiting ON inbox (lane, yields, id) WHERE state = 'waiting';
CREATE INDEX ix_lessons_state ON lessons (state);
CREATE INDEX ix_links_customer_id ON links (customer_id);
CREATE INDEX links_by_desk ON links (desk_id, desk_message_id);
CREATE INDEX ix_messages_ticket_id ON messages (ticket_id);
CREATE INDEX ix_outbox_customer_id ON outbox (customer_id);
CREATE INDEX outbox_order ON outbox (chat_id, can_wait, id);
CREATE INDEX ix_tickets_customer_id ON tickets (customer_id);
CREATE INDEX ix_tickets_opened_at ON tickets (opened_at);
CREATE UNIQUE INDEX one_open_ticket ON tickets (customer_id) WHERE closed_at IS NULL;
CREATE INDEX tickets_due ON tickets (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tickets_to_study ON tickets (study_at) WHERE study_at IS NOT NULL;
CREATE INDEX ix_topics_customer_id ON topics (customer_id);
CREATE INDEX ix_turns_at ON turns (at);
CREATE INDEX ix_turns_ticket_id ON turns (ticket_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('inbox',98);
INSERT INTO "sqlite_sequence" VALUES('tickets',23);
INSERT INTO "sqlite_sequence" VALUES('turns',25);
INSERT INTO "sqlite_sequence" VALUES('outbox',79);
INSERT INTO "sqlite_sequence" VALUES('cards',18);
INSERT INTO "sqlite_sequence" VALUES('recalls',1);
COMMIT;
