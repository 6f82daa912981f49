BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0012');
CREATE TABLE assignments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	slug TEXT NOT NULL, 
	revision TEXT NOT NULL, 
	title TEXT NOT NULL, 
	opens DATETIME, 
	due DATETIME, 
	closes DATETIME, 
	late_penalty DOUBLE NOT NULL, 
	max_attempts INTEGER, 
	keep TEXT NOT NULL, 
	feedback TEXT NOT NULL, 
	solutions TEXT NOT NULL, 
	created_at DATETIME NOT NULL, help TEXT DEFAULT 'with_solution' NOT NULL, 
	CONSTRAINT fk_assignments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_assignments_course_id_slug UNIQUE (course_id, slug)
);
INSERT INTO "assignments" VALUES(1,1,'hw','de2cf8b9be554567b3d60abe','Homework',NULL,'2030-01-11 12:00:00.000000',NULL,0.0,3,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution');
INSERT INTO "assignments" VALUES(2,1,'own','ee935edbe2c610a6c5ed6ca5','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution');
INSERT INTO "assignments" VALUES(3,2,'hw','b0f0b467e62e0dd4b97753e5','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution');
CREATE TABLE attempts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	user_id INTEGER, 
	enrolment_id INTEGER, 
	course_id INTEGER, 
	assignment_id INTEGER, 
	problem_id INTEGER, 
	submitted_at DATETIME NOT NULL, 
	submitted_by TEXT, 
	exercise TEXT NOT NULL, 
	exercise_version INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	answers TEXT NOT NULL, 
	variant TEXT, 
	config TEXT, worksheet TEXT, 
	CONSTRAINT ck_attempts_one_owner CHECK ((user_id IS NULL) <> (enrolment_id IS NULL)), 
	CONSTRAINT fk_attempts_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "attempts" VALUES(1,NULL,3,1,1,1,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'5bf0654cb910e9277d81411abee57824','{"h":[1,-1],"y":2,"z":"\uff3b1\uff0c\uff0d1\uff3d"}',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(2,NULL,4,1,1,1,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'94d975a723cc2b9d617ca2ad3c093ef3','{"h":[1,0],"y":100,"z":[1,-1]}',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(3,4,NULL,NULL,NULL,NULL,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'64103a525ccb5082c57343f671719b88','{"h":[1,0],"y":3,"z":[1,-1]}','default','{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}',NULL);
INSERT INTO "attempts" VALUES(4,NULL,6,2,3,3,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'64103a525ccb5082c57343f671719b88','{"z":"[1, -1]","h":"[1, 0]","y":["3"]}',NULL,NULL,NULL);
CREATE TABLE audit_entries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	enrolment_id INTEGER, 
	assignment TEXT, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	details TEXT NOT NULL, 
	reason TEXT, 
	created_at DATETIME NOT NULL, actor_key TEXT, 
	CONSTRAINT fk_audit_entries_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_audit_entries_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "audit_entries" VALUES(1,1,NULL,NULL,'prof','course.created','{"title":"Networks","timezone":"Asia/Shanghai"}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(2,1,2,NULL,'prof','member.added','{"role":"ta"}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(3,1,3,NULL,'prof','member.added','{"role":"student"}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(4,1,4,NULL,'prof','member.added','{"role":"student"}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(5,1,NULL,'hw','prof','assignment.created','{"slug":"hw","title":"Homework","opens":null,"due":"2030-01-11T12:00:00+00:00","closes":null,"late_penalty":0.0,"max_attempts":3,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(6,1,4,'hw','prof','extension.changed','{"extra_attempts":{"from":0,"to":1}}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(7,1,NULL,'hw','prof','step.voided','{"job":1,"problem":"p","step":"y"}','题目有误','2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(8,1,4,NULL,'prof','member.sign_in_link','{}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(9,1,NULL,NULL,'prof','token.issued','{"id":5,"name":"","scopes":["submit"]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(10,1,NULL,NULL,'prof','exercise.saved','{"exercise":"neuron","version":1}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(11,1,NULL,NULL,'prof','exercise.saved','{"exercise":"neuron","version":2}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(12,1,NULL,'own','prof','assignment.created','{"slug":"own","title":"Homework","opens":null,"due":null,"closes":null,"late_penalty":0.0,"max_attempts":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","problems":[{"slug":"p","exercise":"neuron","points":10.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(13,2,NULL,NULL,'(LMS)','course.created','{"title":"Neural networks"}',NULL,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "audit_entries" VALUES(14,2,NULL,'hw','root','assignment.created','{"slug":"hw","title":"Homework","opens":null,"due":null,"closes":null,"late_penalty":0.0,"max_attempts":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0}]}',NULL,'2030-01-10 12:00:00.000000','user:6');
CREATE TABLE courses (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	slug TEXT NOT NULL, 
	title TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	feed_length BIGINT DEFAULT 0 NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_courses_slug UNIQUE (slug)
);
INSERT INTO "courses" VALUES(1,'nn','Networks','Asia/Shanghai',1894276800000004,'2030-01-10 12:00:00.000000');
INSERT INTO "courses" VALUES(2,'neural-n-86480306','Neural networks','UTC',0,'2030-01-10 12:00:00.000000');
CREATE TABLE credentials (
	user_id INTEGER NOT NULL, 
	password_hash TEXT NOT NULL, 
	short_name TEXT NOT NULL, 
	language TEXT, 
	CONSTRAINT pk_credentials PRIMARY KEY (user_id), 
	CONSTRAINT fk_credentials_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "credentials" VALUES(5,'$argon2id$v=19$m=19456,t=2,p=1$Zj35qzqIjI4mKxXOPt/RLA$LxVfz0kAd0LlsjqRjQCCwrnqPpMsrD1Gg27KUFY3BtE','grace',NULL);
CREATE TABLE enrolments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	user_id INTEGER, 
	username TEXT NOT NULL, 
	role TEXT NOT NULL, 
	name TEXT, 
	email TEXT, 
	student_number TEXT, 
	lms_id TEXT, 
	canvas_id TEXT, 
	is_test BOOLEAN DEFAULT 0 NOT NULL, 
	created_at DATETIME NOT NULL, 
	dropped_at DATETIME, login TEXT, detached_user_id INTEGER, folded_name TEXT, 
	CONSTRAINT ck_enrolments_role CHECK (role IN ('instructor', 'ta', 'student')), 
	CONSTRAINT fk_enrolments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_enrolments_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE SET NULL, 
	CONSTRAINT uq_enrolments_lms_id_course_id UNIQUE (lms_id, course_id), 
	CONSTRAINT uq_enrolments_user_id_course_id UNIQUE (user_id, course_id), 
	CONSTRAINT uq_enrolments_username_course_id UNIQUE (username, course_id)
);
INSERT INTO "enrolments" VALUES(1,1,1,'prof','instructor',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'prof');
INSERT INTO "enrolments" VALUES(2,1,2,'ta','ta',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'ta');
INSERT INTO "enrolments" VALUES(3,1,3,'ada','student',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'ada');
INSERT INTO "enrolments" VALUES(4,1,4,'bob','student',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'bob');
INSERT INTO "enrolments" VALUES(5,2,NULL,'teacher-43099160','instructor','Teacher',NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'teacher-43099160');
INSERT INTO "enrolments" VALUES(6,2,NULL,'cy-example-69609fa4','student','Cy Example','cy@example.edu',NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'cy-example-69609fa4');
CREATE TABLE exercise_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	exercise_id INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	title TEXT NOT NULL, 
	text TEXT NOT NULL, 
	pictures TEXT NOT NULL, 
	saved_at DATETIME NOT NULL, 
	CONSTRAINT fk_exercise_versions_exercise_id FOREIGN KEY(exercise_id) REFERENCES exercises (id) ON DELETE CASCADE, 
	CONSTRAINT uq_exercise_versions_exercise_id_version UNIQUE (exercise_id, version)
);
INSERT INTO "exercise_versions" VALUES(1,1,1,'A neuron','# A neuron

![The net](net.png)

Find $z$ and $y$.

```network
x = vary([2, 1], -9, 9)
W = [[1, 2], [3, 1]]
z = W @ x
y = sum(z)
```
','{}','2030-01-10 12:00:00.000000');
INSERT INTO "exercise_versions" VALUES(2,1,2,'A neuron','# A neuron

![The net](net.png)

Find $z$ and $y$.

```network
x = vary([2, 1], -9, 9)
W = [[1, 2], [3, 1]]
z = W @ x
y = sum(z)
```
','{"net.png":"8a97e10dc1a5edc761921f05d8904501046da6b5057955672294634e5a55fb59"}','2030-01-10 12:00:00.000000');
CREATE TABLE exercises (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	slug TEXT NOT NULL, 
	newest_version INTEGER NOT NULL, 
	in_practice BOOLEAN NOT NULL, 
	CONSTRAINT fk_exercises_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_exercises_course_id_slug UNIQUE (course_id, slug)
);
INSERT INTO "exercises" VALUES(1,1,'neuron',2,0);
CREATE TABLE grade_changes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	assignment_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	position BIGINT, 
	points DOUBLE, 
	out_of DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	changed_at DATETIME NOT NULL, 
	CONSTRAINT fk_grade_changes_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_grade_changes_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_grade_changes_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "grade_changes" VALUES(1,1,1,3,1894276800000001,10.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(2,1,1,4,1894276800000002,8.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(3,1,1,3,1894276800000003,9.0,12.0,'graded','void','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(4,1,1,4,1894276800000004,12.0,12.0,'graded','void','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(5,2,3,6,NULL,12.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
CREATE TABLE help_uses (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	user_id INTEGER, 
	enrolment_id INTEGER, 
	course_id INTEGER, 
	problem_id INTEGER, 
	exercise TEXT NOT NULL, 
	variant TEXT, 
	kind TEXT NOT NULL, 
	step TEXT, 
	used_at DATETIME NOT NULL, 
	CONSTRAINT fk_help_uses_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_help_uses_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_help_uses_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_help_uses_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE
);
INSERT INTO "help_uses" VALUES(1,4,NULL,NULL,NULL,'mlp-forward','default','rule','h','2030-01-10 12:00:00.000000');
CREATE TABLE idempotency_keys (
	owner TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	attempt_id INTEGER NOT NULL, 
	CONSTRAINT pk_idempotency_keys PRIMARY KEY (owner, "key"), 
	CONSTRAINT fk_idempotency_keys_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE
);
INSERT INTO "idempotency_keys" VALUES('user:3','first','23e4e57a471019b2f610d60aad6832fb',1);
INSERT INTO "idempotency_keys" VALUES('enrolment:6','6ffee33d1a8737460b9413cd8cad9dc2','cbc7c021af1da9e27e1e5c66e099f75a',4);
CREATE TABLE jobs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER, 
	assignment_id INTEGER, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	parameters TEXT NOT NULL, 
	done INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	checkpoint TEXT, 
	outcome TEXT, 
	created_at DATETIME NOT NULL, 
	holder TEXT, 
	tries INTEGER NOT NULL, 
	leased_until DATETIME, 
	finished_at DATETIME, actor_key TEXT, 
	CONSTRAINT fk_jobs_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_jobs_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES(1,1,1,'regrade','done','prof','{"apply":true,"only_raise":false,"problem":"p","step":"y","restored":false,"fingerprint":null,"newest_attempt":0,"preview":null}',2,2,'4','{"remarked":2,"newly_marked":0,"kept_higher":0,"unfit":0,"raised":1,"lowered":1,"skipped":0}','2030-01-10 12:00:00.000000',NULL,0,NULL,'2030-01-10 12:00:00.000000','user:1');
CREATE TABLE "links" (
	digest TEXT NOT NULL, 
	user_id INTEGER, 
	enrolment_id INTEGER, 
	role TEXT, 
	expires_at DATETIME NOT NULL, 
	kind TEXT NOT NULL, 
	issuer_user_id INTEGER, 
	issuer_enrolment_id INTEGER, 
	issuer_token_id INTEGER, 
	CONSTRAINT pk_links PRIMARY KEY (digest), 
	CONSTRAINT fk_links_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_issuer_user_id FOREIGN KEY(issuer_user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_issuer_enrolment_id FOREIGN KEY(issuer_enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_issuer_token_id FOREIGN KEY(issuer_token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "links" VALUES('039b7211b6431633095f6b10bcd2ea27e13de2a9dd9be2c4f791e3901bebb260',4,4,'student','2030-01-10 12:10:00.000000','enter',1,1,1);
CREATE TABLE lti_courses (
	course_id INTEGER NOT NULL, 
	issuer TEXT NOT NULL, 
	deployment_id TEXT NOT NULL, 
	context_id TEXT NOT NULL, 
	platform_id INTEGER, 
	roster_url TEXT, 
	sync_due_at DATETIME, 
	sync_tried_at DATETIME, 
	synced_at DATETIME, 
	reason TEXT, opens_all BOOLEAN DEFAULT 0 NOT NULL, open_assignments TEXT, earlier_deployments TEXT, 
	CONSTRAINT pk_lti_courses PRIMARY KEY (course_id), 
	CONSTRAINT fk_lti_courses_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_courses_platform_id FOREIGN KEY(platform_id) REFERENCES lti_platforms (id) ON DELETE SET NULL, 
	CONSTRAINT uq_lti_courses_issuer_deployment_id_context_id UNIQUE (issuer, deployment_id, context_id)
);
INSERT INTO "lti_courses" VALUES(2,'http://localhost:45013','7838b216f54a','context d04e44f52953',1,'http://localhost:45013/courses/d04e44f52953/members',NULL,'2030-01-10 12:00:00.000000','2030-01-10 12:00:00.000000',NULL,0,NULL,NULL);
CREATE TABLE lti_keys (
	generation INTEGER NOT NULL, 
	kid TEXT NOT NULL, 
	private_pem TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	listed_until DATETIME, 
	CONSTRAINT pk_lti_keys PRIMARY KEY (generation)
);
INSERT INTO "lti_keys" VALUES(1,'fa7234d916c325b42e268c104d2ab0c1','-----BEGIN PRIVATE KEY-----
MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC6JUM2osexmypI
JvOzgVkdwCuo/d1EX41d3WUJDM35ym+mwRqQgoh7qMbN8PyekjK1RYUne4aipPOu
BnxEs9BaM8ksHjaGEDg2Qfb75Aa/lHoy/QNdz5gOodMvNTyBMxQmjfjHbev+reKP
1/91QtSnBO4DUY4NeHBkmvyDbJWZg/otNZvbdADC9gHwC94zsMhFvKXGNWpMJDQx
uAuNpI0r8qSwqD5qFR2kHmYRvO/vicdtOBDBZ5npV+3eAP7dea9BxkvRhowCFCIq
2plolYJUNhD3QYaan17JSEJ0AtTdtWNXdWm0xQJ+bqkQQwvrOL80uiqSFdfVLIp8
obP8qaH9AgMBAAECggEAGBwocwStec8fsF2/NfJcgRJ5dTeAd9EqhcxdwEjUyvRR
9tbPIoWNuPqY2WbLyZwlDj6VaxJAU4Oq/lDfuqRRqcVIWrsFE+M47Kopm+GikCDi
nQURcQ6o4shKCrTKA/ACPaYo4WfW59NM45W2BFGmKoXkcDCZhhwh7p32c+1WCR6K
0xeGQoF6uJLdLvE0I7jGzKao7KTO3oebW5yX3ZZxxHXBRPgVsePL3Arv19de0Zji
DxPSiE9DyPXSm1U/8czrPJ86RqD3MhGtxq1a6koj9for5zJmrgZxYixlcgXLK+qe
1rBAqViPG5mYTh/CNGTl4k6pUh//p3MqNT2uGMppzwKBgQDp7k+eXexWPyb87kQD
Wxr29VeYkf1w5jlkQjc4ZOOdWhrtVaPmGH98U2ml2KxcTVSFgJ7OHiPra/1fQEmz
DpJB6AulzogNihji6lw1gKWDFY/rLH7IZXwY+k7TxmaWVUJTBCPH6YLMqZRm0lAl
LEUfVxhYdlaEmGPkacOTZ7elFwKBgQDLtOH/qS1VrXR2CBZTHsQ3PJjQ9+jp11vl
DhH+Q+bpIJ2ngCGfuDbGOA7DH/OPN2VTS/K8szlsxIJk9mqUacWSuw0uHwEIWiDb
/V9DkmBUaJxKF3mBxbLYQSF2zu2e+TAibSG61mz58nJtE1Fkl66oppdxPvKdwrFY
uFm4s7EGCwKBgQCvuVKZthgomXviF+GDW9afmKDafSASxP5rr8nnVPIea2c6zVA3
MkPh0o7UBDVFiNlrB7lDQCTfXdmQyawTE2kOlQ7a2JAfC5OyMTZfAmpSU8oucNg0
FPfpk23Pa4P4fcc6sStnqqOUtfZCXs3RfrXV2wjwusQ3CnpPRJujiQ/MtQKBgDcI
9Y4G/PKK3E4PPUjTpRtvSbIbaFfVEUS/Gmlhmv8dCrr4SR1HvbSr7IEXHsxwoPVy
LXCB01/pb3krgfv636AW3Sa6xaKmBv6oY5Zz84aahK8XzIIdEYaPgiUBHv22QSTr
6xL5X5Pfxr5lW7YbrNpvt7am1RF+Sj+3/rWCBq+lAoGAHL1Sd94vs9IQg3H5f881
IJmWkC8Mr+tYamiH4NPUSoKgSbrGF6CWwE8qsCMSVmFE7D8Au8wYlhYsTY5nvn5l
+5RmTX31o91ZrU2GOPmLAUQMUm3lpyYWGRs/3uPigzsTe+MuoY7MDEo3QozfgL6W
E4SRVQ4YS7h4BiwIO84LKw8=
-----END PRIVATE KEY-----
','2030-01-10 12:00:00.000000',NULL);
CREATE TABLE lti_links (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	platform_id INTEGER NOT NULL, 
	assignment_id INTEGER NOT NULL, 
	resource_link_id TEXT NOT NULL, 
	title TEXT, 
	reference TEXT NOT NULL, 
	grades TEXT, 
	column_url TEXT, 
	holder TEXT, 
	free_at DATETIME, 
	tries INTEGER NOT NULL, 
	reason TEXT, grading TEXT DEFAULT 'no_column' NOT NULL, 
	CONSTRAINT fk_lti_links_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_links_platform_id FOREIGN KEY(platform_id) REFERENCES lti_platforms (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_links_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT uq_lti_links_course_id_resource_link_id UNIQUE (course_id, resource_link_id)
);
INSERT INTO "lti_links" VALUES(1,2,1,3,'31f1cc2acd2c','Homework','{"slug":"hw","source_id":3}','{"scopes":["https://purl.imsglobal.org/spec/lti-ags/scope/lineitem","https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly","https://purl.imsglobal.org/spec/lti-ags/scope/score","https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"],"line_items_url":"http://localhost:45013/courses/d04e44f52953/line-items?type_id=1","line_item_url":"http://localhost:45013/courses/d04e44f52953/line-items/e3a301fcd50c?type_id=1"}','http://localhost:45013/courses/d04e44f52953/line-items/e3a301fcd50c?type_id=1',NULL,NULL,0,NULL,'graded');
CREATE TABLE lti_members (
	enrolment_id INTEGER NOT NULL, 
	course_id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	launched_at DATETIME, teaches_in_moodle BOOLEAN DEFAULT 0 NOT NULL, given_name TEXT, family_name TEXT, login TEXT, 
	CONSTRAINT pk_lti_members PRIMARY KEY (enrolment_id), 
	CONSTRAINT fk_lti_members_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_members_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_lti_members_course_id_subject UNIQUE (course_id, subject)
);
INSERT INTO "lti_members" VALUES(5,2,'teacher','2030-01-10 12:00:00.000000',1,NULL,NULL,NULL);
INSERT INTO "lti_members" VALUES(6,2,'cy','2030-01-10 12:00:00.000000',0,NULL,NULL,NULL);
CREATE TABLE lti_platforms (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	issuer TEXT NOT NULL, 
	client_id TEXT NOT NULL, 
	auth_url TEXT NOT NULL, 
	token_url TEXT NOT NULL, 
	jwks_url TEXT NOT NULL, 
	audience TEXT, 
	other_origins TEXT NOT NULL, 
	deployments TEXT NOT NULL, 
	waiting_deployments TEXT NOT NULL, 
	CONSTRAINT uq_lti_platforms_issuer_client_id UNIQUE (issuer, client_id)
);
INSERT INTO "lti_platforms" VALUES(1,'http://localhost:45013','http://localhost:45013','a95ad8755057','http://localhost:45013/auth','http://localhost:45013/token','http://localhost:45013/jwks',NULL,'[]','["7838b216f54a"]','[]');
CREATE TABLE lti_scores (
	link_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	due_at DATETIME NOT NULL, 
	tries INTEGER NOT NULL, 
	reason TEXT, 
	sent_points DOUBLE, 
	sent_at DATETIME, has_submission BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_lti_scores PRIMARY KEY (link_id, enrolment_id), 
	CONSTRAINT fk_lti_scores_link_id FOREIGN KEY(link_id) REFERENCES lti_links (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_scores_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "lti_scores" VALUES(1,6,1,'sent','2030-01-10 12:00:00.000000',0,NULL,12.0,'2030-01-10 12:00:00.000000',1);
CREATE TABLE lti_tickets (
	digest TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	content TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_lti_tickets PRIMARY KEY (digest)
);
INSERT INTO "lti_tickets" VALUES('efdc0e97de1dcc8e97c34575fcef42c8ed32c7920a0f2c1b5e1f350de42d7aa9','login','{"platform":1,"nonce":"5YxXxoSlbIyUQYuVSk0TDNNanUuvhLPtgBCAexxQrdI","storage":null}','2030-01-10 12:10:00.000000');
CREATE TABLE marks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	attempt_id INTEGER NOT NULL, 
	score DOUBLE, 
	status TEXT NOT NULL, 
	first_error TEXT, 
	mistakes TEXT NOT NULL, 
	marked_at DATETIME NOT NULL, 
	exercise_version INTEGER NOT NULL, 
	marking_version INTEGER NOT NULL, 
	fault TEXT, 
	steps TEXT, 
	evidence TEXT, voids TEXT, 
	CONSTRAINT fk_marks_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE
);
INSERT INTO "marks" VALUES(1,1,8.3333333333333337034e-01,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":1.0}}',NULL);
INSERT INTO "marks" VALUES(2,2,6.66666666666666629659e-01,'partial','y',' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.0,"read":[100],"cells":["wrong"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":1.0}}',NULL);
INSERT INTO "marks" VALUES(3,3,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"correct","score":1.0,"read":[3],"cells":["correct"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["key"],"weight":1.0}}',NULL);
INSERT INTO "marks" VALUES(4,1,0.75,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null,"voided":true}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":0.0,"voided_weight":1.0}}','[{"step":"y","restored":false,"only_raise":false}]');
INSERT INTO "marks" VALUES(5,2,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.0,"read":[100],"cells":["wrong"],"mistake":null,"voided":true}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":0.0,"voided_weight":1.0}}','[{"step":"y","restored":false,"only_raise":false}]');
INSERT INTO "marks" VALUES(6,4,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"correct","score":1.0,"read":[3],"cells":["correct"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["key"],"weight":1.0}}',NULL);
CREATE TABLE pictures (
	course_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	media_type TEXT NOT NULL, 
	uploaded_at DATETIME NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_pictures PRIMARY KEY (course_id, digest), 
	CONSTRAINT fk_pictures_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE
);
INSERT INTO "pictures" VALUES(1,'8a97e10dc1a5edc761921f05d8904501046da6b5057955672294634e5a55fb59','image/png','2030-01-10 12:00:00.000000',X'89504E470D0A1A0A0000000D494844520000003C0000002808020000002DD90EA80000004749444154789CEDCE410D00211000B105E527FD3CF02821992AE89AF9E635FB76E04469A5B4525A29AD94564A2BA595D24A69A5B4525A29AD94564A2BA595D24A69A5B4525AF901AB1600D0C8FCDE590000000049454E44AE426082');
CREATE TABLE problem_versions (
	problem_id INTEGER NOT NULL, 
	version_id INTEGER NOT NULL, 
	CONSTRAINT pk_problem_versions PRIMARY KEY (problem_id), 
	CONSTRAINT fk_problem_versions_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE, 
	CONSTRAINT fk_problem_versions_version_id FOREIGN KEY(version_id) REFERENCES exercise_versions (id)
);
INSERT INTO "problem_versions" VALUES(2,2);
CREATE TABLE problems (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	assignment_id INTEGER NOT NULL, 
	slug TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	seed TEXT NOT NULL, 
	exercise TEXT NOT NULL, 
	points DOUBLE NOT NULL, 
	variant TEXT NOT NULL, 
	config TEXT, 
	ask TEXT, 
	decimals INTEGER, 
	atol DOUBLE, 
	rtol DOUBLE, 
	weights TEXT NOT NULL, 
	follow_through DOUBLE NOT NULL, 
	voided TEXT NOT NULL, title TEXT, introduction TEXT, 
	CONSTRAINT fk_problems_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT uq_problems_assignment_id_slug UNIQUE (assignment_id, slug)
);
INSERT INTO "problems" VALUES(1,1,'p',0,'1782bcbe04d7a351f9205f7e11ec6d63','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'["y"]',NULL,NULL);
INSERT INTO "problems" VALUES(2,2,'p',0,'415ee69c588711a8d4f86d36c6d1e1e4','neuron',10.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL);
INSERT INTO "problems" VALUES(3,3,'p',0,'45d560dafbc0d9dcf55911206e0a4543','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL);
CREATE TABLE rate_windows (
	"key" TEXT NOT NULL, 
	ends_at DATETIME NOT NULL, 
	used INTEGER NOT NULL, 
	CONSTRAINT pk_rate_windows PRIMARY KEY ("key")
);
INSERT INTO "rate_windows" VALUES('user:3','2030-01-10 12:01:00.000000',1);
INSERT INTO "rate_windows" VALUES('user:4','2030-01-10 12:01:00.000000',2);
INSERT INTO "rate_windows" VALUES('help:user:4','2030-01-10 12:01:00.000000',1);
INSERT INTO "rate_windows" VALUES('sign-in account 5','2030-01-10 12:05:00.000000',1);
INSERT INTO "rate_windows" VALUES('preview:user:1','2030-01-10 12:01:00.000000',1);
INSERT INTO "rate_windows" VALUES('enrolment:6','2030-01-10 12:01:00.000000',1);
CREATE TABLE regrade_findings (
	job_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	points_before DOUBLE, 
	points_after DOUBLE, 
	unfit TEXT NOT NULL, 
	CONSTRAINT pk_regrade_findings PRIMARY KEY (job_id, enrolment_id), 
	CONSTRAINT fk_regrade_findings_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_regrade_findings_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "regrade_findings" VALUES(1,3,10.0,9.0,'[]');
INSERT INTO "regrade_findings" VALUES(1,4,8.0,12.0,'[]');
CREATE TABLE sent_forms (
	digest TEXT NOT NULL, 
	reply TEXT, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sent_forms PRIMARY KEY (digest)
);
INSERT INTO "sent_forms" VALUES('a9ac9150c62b525996d669fadde0add3ff39042d86050abf76f4137bde6c558f','gAAAAABrM2TE6v6Gd_nFD6nArA4qG-B8YZPz1SiOCedT_VxRdkRjjHPfPDFua2Ge4CYeffTWM47DmvmkkgZF7lvRD7tUvmcRZtKnqTz0jsczHnhlnV-Vwqh7BQ-BusQXyol89rd7q5BObNwEJ79B41303wPpBch89XTrrm3Uqj8vig68Jb8_t47fKKCoFnMllR2t-IPOL8HW9jyQmORBZQXLSzpAt8Pzh1t2JwrAFPdDnF6T0qYdl9Gf1gAC11dwM9U49T_oOamC5RO4lvozqjBXEdk-ORy_987tDzlbO_N_aHFCKwhrgvlt236_H6voNNjsd5OUHLlh7or03NOQ0rMYkjS8ZL5wiYJODCI1X6g4OCDgEmaZeLL7qtVO3hNvroudkd_wxs0ydWqho8lTaoKdwYRrgKCx03iUvjIAPF10ZBJlI_Df-SGYUmsCUf-5NGjOVsZTJQbMVYsyghkF1ZRhBl6uYGVDYEFyru69MzJ_OIZ_sAgivUTzGS5wmViZZV58ZJAeKv1-ITjVwaexeU2vVNPdwfHQ8hLIZbYKXYrm66xHbYYbOLRDfotAxMRpcgt-Z1m1eFXBaBTyqr7CQx_p6PyBpvLBItarc2zY_qDHICRixm4trEgxgh0KgWlHDHJQBvFEh1UpmQ7FaeQ5OuzVptOWfUQDSFfHTgIWWrC8BkdT0sxFM_M5lsoLOopBSfpCSYM-2Slw-CC5UuhkZb9gUaTiPMfDY7qqAp2XkqJHHaImJH1rtA6Txx3vJtlBsWFuCY1taJlaLMTnhLz7oCJDJedsodbkEtpN5fD6wx2GKTlCzgVAUZldaH3D1gEfMgJccSOf6Lh6XXWDj3TuTEFwDgIZZGg3a6I7dhmP01r94RHYtbqae_mIZQEYER2QMs0waGFMObBAohfKviJ2Kq3vXNqrxIJDqozXRYVDXxsmqfW4DgiFpJ9uYVkb7CnUP3H_NbN0XxmqEXZ84snwchvzLff0t46vdsZ-PmzA1pOwv5W7sd3owM6nqdY3Xvo0AhSugrLtAvJD7CMeYoAAHPh6tkYCdQrUVN4karjG0RacsHjrqokLDgk5aG0aPnjp9pdjbdMhNOZWc-0ySPJQl1cdVnpdAxBdj8eyBi9Kyf7_SamVOnhO8Wfwv9Ryh0CsTgW0PghGjbRdrm-JdcdPpc3x51fKmTHMqHdELKgLPG9olhwR02VmDBGGoUjw5fOibrQ7vTJ6EGXyByfxlZlhITpBMgEWJW0WLyotMF3PzsoeMfxGCmFZTZtty6mdTEFUvPPC9stNSgIWX77aEhLhgRpKpnca5I6RrgESGAtC_E-hpFKTdS-ibitM2ayHh_cHdiDkU2TD9utXVnTaqXPEzQfTiiLmv7BsxT7DBmu2hSvdDm_KO3uHUa2PqiZ4N1bTHASVH9XLFe0fBx7BGylH5JCpMebx7NEm5m8ewMEr1M5O1pUfVmEPvBe4zAp7q75YFUnV-aR10KUl8ERI7NqW75DYagIoGdswD2Jj3XbFEUQtg7WeDObxPs-kvrf29tG3x2GqTau7W-BE2U1rGWIlkRRH1B_I6nEkq_FgU3RUOVIEDC9fq4IpZsAZEoCQTv6mfnzdR6fYBwRhaVjciG8b-ehViAUP3lf3JVyYsN-OjkUwNCg2lQwoUSqJc6kU29QAkorz6Eq_E6YZprx8vtUSZfjfrMMPOwbIZxmMhG2Nn8aBLsmY3sqibWfGamTU-1YYdoTd4LeNF0KE8t_vgLli6A1rzLYtWN9AY1Jiufg1MTUK4pt733J-fHNIdtUtQ27HIBXfpyDH4oL5gfzhu-LTH2TOhDqPz5bpijQaCvnSmdqKX5qD_fQf-jaakw5-p2UFYWf1_6qDrPW_dcmniK9HoWkFlFVN_VE3F8YoI1ltNODoEs2QB2h2280_AfLS4ULgzF4XFKs5xkZX75hPmuARUtk_FRnT_lni3R-BeN54199iBSls8PW1V4kDXp1IJoA7Q-IRnRRQ_Z7zK9S1TV96a_z_s7nQNs47VaxZfiFmOAwaljcJlqv9RqJ2-F7Ef2SmIfCEnjHrtPGRx7HZu6fbpcnOPQKBRlL-2DEKsCFGTLGDoEAXNzpETjZiYkXgK6VBVHFBsc0H04dWBAC3NmZvOSWafOG7FKH1QgQCJ8sQGkEJUCCHGeZT-WwQqtMPceQxta1mmsmM9v1xr8DPo-Dr2_I7tisHRk4UfL3gKrwThAzSUaLyTsIbZaz4SSwmKC2lNUy8totbi-56N6nHS8-uAsB_H8P3zaTIJrgosRj90DN8_5PR5cf7yKzUocHSZ9I1FtRruuhY-X63Y405kQJ2CuFLQ6hkzV9Kl-m3Aztc8FN21XcsbUZ84wPL93FVrRuV0fteZNapfhD4sLMLlnJHgphG9tFGejkelLE8hzeqi9LkaOWp6w5j8a71z05GRDu8bUvV3IT60EQ6xBGXA00ZiQoSrKrxi-vJ1FJD4HFBJax5wnDuVN9x0JJDpLDzEbiHS2BtIrcZhVEbffCdJ5jRreYJ_mD7-XQvj_hfOJwY15XXcMY3z7YgThZ7bbh9pbNdbcv-PYPADrnAkPtve7rlEoo9nBWJlQPJsay9XP785JPb-lEguoAtcKC1071kWcBGOn-xjSLwiYUTyI98Pt5D0R0trKJR488JZ5DGWhHb17babzKkdBA40OtUFGmNYyCVlDF9VvDlexLm5bR1tcHdbM0qknHmc__qaBJwGFb7sDapfVnA9HMffGlUCiSeGTkRdbMnumrSG8h2a0hjuXD26H0hXjxCO50t4w1PW_uhF6G-E5YkndNYHT0h_80nS1vAYQBIjzNHHpPVx4zbyfYp73jNENsgH5CMecCRcxXTwFGk2vtGGdNrC9TwqYmc7XUOLafQ_UgfuQRqs76VKquCIc3Hzh5BWfUc5o2lre1HUSmQxJhYifGmwCy0zXsqa5qvY-5E5_v0sfmeG805WNI2aq30YKCCDwf8CpxejLTx6IcLJBg-YPgxJBaJ46t8wPuJ2Rtp4mqxJ5BDEYg0bI1h-FUbloY-y7lvpCl-mOqLqgZHmmASrTfDww72tna9_ZaRuGE4pvqeBLo6dIe_Tm7nZpj_iI-9gqBBK9O9Q_FEAX8Oyj12H7yMXe0VHHgugwjEqyNG2lGtlcNdCtFJSwZtUBZlpc3TsfJ4xsGvlH-0j7o45ReARNEJDYX97UTiHoe4DAb0oGQ5odSUXT-8AUlO6lmJ8v9WCh5c7Gi9OAFmaq0kY8b0r68oU9HPUymYvpMJCvGJ_S4o_Qb9KYvAip2-owd-qu26lUybF2UlqMJw6MiMUphYimMwSMxCFMQsToZVGyyfzxagSJ_UYhu8vj0IyTk84qJJAcE2fMsn82wYOFbe8K3kAwlCfIDdOPwVwhLBhrXu4K6VwkM4uU_lIqXcsTjz13X10zRSjsiaN2ogXY9-pUSDJG_6BW9b9On0vOCVNmp54-Ug5Qg9puRWQ0LOtwxwLsOQxyGuw7Qo6MbUr9XhgMhSnG_bvpwwola5U1xAtiDtZuY-aIUtYhadxvv_V9ZUVyrzDm_CXkKltoiWpHAY0K2Skehx9WCv_dx6rX8JU6AziFVmU2XEtLMR2Jik3Mqc-hEebe1_1iF_qNDyJyCyYpwCHZCtCqYQV4wvnvYInJt0AfZk4TAHU0FRXiaQHfVmhcokASHop6H8bULRGC7bBOGbVnNzu3I1ZEnA0K1LtUeWaEJkUJ6hMOgaQ8sRQpCzjjBdVsyHNQvlRUBQ67J9UbniKG0lrRzxvo85_N1fl5l4wPHrWUw4qeiFzrgGlRZOm_n0VUFOlt5Vqzoui0JohL06EA_2_x97JbRxWCqxUIe4c4DSgsyAFTDGOB2kxzNeffASAR-cL2gix12jLbAvT_fzi7aF-s127OKhVsyW9LSk9W6V0hwbwck0MKGS1qa19KuKoSwSg0v6RDULSN7VE-sX_zG2vxi8Iuuo0RXRdyigDqcZPodSk5R5Rf4R0DDe2AY1o0t0n6ahQ1mnolVPmyzui89UwJu5dgg8yIk5zhPP6dbYydXGeZaOm2P3Gl0cdc5plBQ0WkJQslh-L7VSJl4fCoTObBSbAND6tMS9pQ8M5VR-wnVk6tmxVENFsyRtfvf5JxA268EXY8pVSs0DSUt8HXHzC-sjRq5zkXliHVRM6Yx6UBv3x22vJYYZpDMDD7hkxS0ACZz2A1I2FaGcmuQ0rwCvu1sBszPxzYywStpwBsThGZeCiK_1Y3UrrDfwm7SdBBV6x7rpDm7IAr1UmDSWSEVi0-07SRvUUr849Db4C0YvU824vFbfPRkZgu4HzTDRkWnv3dKa_HvgVyapKzSMv8uUzpp5UoyFG2oe6X9u-w3jz74BkJmX8UObYPU0j2g8PNLDOUVBDURHlbZxT82rOjvCSgc1socxLXq7EZrJarngDGr7gffd1nEF3_YqQXdtwwhZPPHguPmrvEKX1gmCE1sXK0l0q6WSmiVmJgqzS0KaCyri7f8orCo0uQQbF3SpBWZK2rnLG5yh5VtLYFitRT5rEVtQKor2Igp1JHxnqv2wCPLdFvyX-pj40iareCgYsd8tFxYffoSRHsM-QQFQQ7rob4q6VG5xRjKKVqioIx-74KTVuzvOtJfpqI0tk1jK6r5oS_45fw9sE6Pk6iTN6pH5-9wNnPoqNEYyoeB-CK8EOaRwRZOX8FkO6VOZFVrd6JlTZau42Hkq8iVKoV0RThdMcfLvEIAICUlFYmNlFWFYmb-xmg7P_hDRNvMNcQf8eWysJ479LiVU_RNRgw2u2OCyjtedIx_K4H6A92r9uT6w_EWcbQQeWmxVpiKeG6KdyytF1zehDIJv_lS_2cfzCyXUPo_jG7_NhqAK7Kaouz4BChPYVtmQ4nqUiLnmj__bjODc_v-_NgyRCiY3iyqH8ue6O4tpDfYyHEwWO_CntMNEbN80','2030-01-17 12:00:00.000000');
CREATE TABLE "sign_ins" (
	digest TEXT NOT NULL, 
	user_id INTEGER, 
	enrolment_id INTEGER, 
	role TEXT, 
	expires_at DATETIME NOT NULL, 
	launch TEXT, 
	issuer_user_id INTEGER, 
	issuer_enrolment_id INTEGER, 
	issuer_token_id INTEGER, 
	CONSTRAINT pk_sign_ins PRIMARY KEY (digest), 
	CONSTRAINT fk_sign_ins_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_issuer_user_id FOREIGN KEY(issuer_user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_issuer_enrolment_id FOREIGN KEY(issuer_enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_issuer_token_id FOREIGN KEY(issuer_token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "sign_ins" VALUES('6e3e1505c49bdc02d7648e9f7c2b800db6809a5d01fe4a040fd36699a8f03c06',5,NULL,NULL,'2030-01-17 12:00:00.000000',NULL,NULL,NULL,NULL);
INSERT INTO "sign_ins" VALUES('cbf54e69f9f103386ace80482496b13e992f4557649cbb2f8a3606b30958c7e6',NULL,5,'instructor','2030-01-11 00:00:00.000000','{"platform_id":1,"deployment":"7838b216f54a","launched_as":null}',NULL,NULL,NULL);
INSERT INTO "sign_ins" VALUES('429ee43389b402ffee769417a92d9bac8fb962c61c73df0aeb4dbc8ba8e9ef15',NULL,6,'student','2030-01-11 00:00:00.000000','{"platform_id":1,"deployment":"7838b216f54a","launched_as":null,"opened":[3]}',NULL,NULL,NULL);
CREATE TABLE site_secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_site_secrets PRIMARY KEY (name)
);
INSERT INTO "site_secrets" VALUES('secret_key','Gmo3ZR4qPq2iqfPh1o5sds6aYL0aNbdgHFfL_RgMw_HH9lZFMuHxus2DE-lD8djN');
INSERT INTO "site_secrets" VALUES('lti_links','y9pWVg682kFPty9BAchilycZOKxztFMEOEuVfa-yGCO7Kdn63joKjyHdz6Jtfl6I');
CREATE TABLE standings (
	assignment_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	due DATETIME, 
	closes DATETIME, 
	extra_attempts INTEGER DEFAULT 0 NOT NULL, 
	excused BOOLEAN DEFAULT 0 NOT NULL, 
	override DOUBLE, 
	override_reason TEXT, 
	announced_points DOUBLE, 
	announced_out_of DOUBLE, 
	announced_excused BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_standings PRIMARY KEY (assignment_id, enrolment_id), 
	CONSTRAINT fk_standings_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_standings_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "standings" VALUES(1,3,NULL,NULL,0,0,NULL,NULL,9.0,12.0,0);
INSERT INTO "standings" VALUES(1,4,NULL,NULL,1,0,NULL,NULL,12.0,12.0,0);
INSERT INTO "standings" VALUES(3,6,NULL,NULL,0,0,NULL,NULL,12.0,12.0,0);
CREATE TABLE "tokens" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	user_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	name TEXT NOT NULL, 
	course_id INTEGER, 
	scopes TEXT, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	issuer_token_id INTEGER, 
	CONSTRAINT fk_tokens_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_tokens_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_tokens_digest UNIQUE (digest), 
	CONSTRAINT fk_tokens_issuer_token_id FOREIGN KEY(issuer_token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "tokens" VALUES(1,1,'c9308261b89fc0ba65cbcd718c1c92f11700173e9c992e0411529735d3823399','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(2,2,'ee69752e4410d2cadabc990d925f4f0ea4975ec1a3680369a1f2d982ca154d4a','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(3,3,'f0c9387d67beffa514c72c132fc5dd388a7333cca6931fed2e9b6f1e234737c5','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(4,4,'d30b3db4abf292791dab7053fd0e8fdda2b3909ea8411598472ea5540c1cf748','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(5,1,'60c90d4e1ed6be9bc712f0780327059321f3a3b2dd6f7518859e000369dd1fb2','',1,'["submit"]','2030-01-10 12:00:00.000000',NULL,1);
INSERT INTO "tokens" VALUES(6,5,'eb7c3e736dec48718ce327e4004f25975659dc7175e20673998a0821685cf763','A script',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(7,6,'c8f1fdb1c02d8fde26e71f79c4a5d03180cc4d2a75123305c959f7fde2f5715c','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
CREATE TABLE users (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	username TEXT NOT NULL, 
	role TEXT NOT NULL, 
	made_by_operator BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, disabled_at DATETIME, folded_name TEXT, 
	CONSTRAINT ck_users_role CHECK (role IN ('admin', 'instructor', 'student')), 
	CONSTRAINT uq_users_username UNIQUE (username)
);
INSERT INTO "users" VALUES(1,'prof','instructor',1,'2030-01-10 12:00:00.000000',NULL,'prof');
INSERT INTO "users" VALUES(2,'ta','student',1,'2030-01-10 12:00:00.000000',NULL,'ta');
INSERT INTO "users" VALUES(3,'ada','student',1,'2030-01-10 12:00:00.000000',NULL,'ada');
INSERT INTO "users" VALUES(4,'bob','student',1,'2030-01-10 12:00:00.000000',NULL,'bob');
INSERT INTO "users" VALUES(5,'grace','instructor',1,'2030-01-10 12:00:00.000000',NULL,'grace');
INSERT INTO "users" VALUES(6,'root','admin',1,'2030-01-10 12:00:00.000000',NULL,'root');
CREATE TABLE worksheets (
	problem_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	config TEXT NOT NULL, 
	asked TEXT, 
	shown_at DATETIME NOT NULL, decimals INTEGER, 
	CONSTRAINT pk_worksheets PRIMARY KEY (problem_id, enrolment_id), 
	CONSTRAINT fk_worksheets_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_worksheets_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE
);
INSERT INTO "worksheets" VALUES(1,3,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
INSERT INTO "worksheets" VALUES(1,4,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
INSERT INTO "worksheets" VALUES(3,6,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
CREATE INDEX ix_enrolments_course_id_id ON enrolments (course_id, id);
CREATE INDEX ix_audit_entries_course_id_id ON audit_entries (course_id, id);
CREATE INDEX ix_grade_changes_course_id_position_id ON grade_changes (course_id, position, id);
CREATE INDEX ix_jobs_course_id_id ON jobs (course_id, id);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_attempts_assignment_id_id ON attempts (assignment_id, id) WHERE course_id IS NOT NULL;
CREATE INDEX ix_attempts_course_id_id ON attempts (course_id, id);
CREATE INDEX ix_attempts_enrolment_id_assignment_id_id ON attempts (enrolment_id, assignment_id, id);
CREATE INDEX ix_attempts_user_id_id ON attempts (user_id, id) WHERE user_id IS NOT NULL;
CREATE INDEX ix_idempotency_keys_attempt_id ON idempotency_keys (attempt_id);
CREATE INDEX ix_marks_attempt_id_id ON marks (attempt_id, id);
CREATE INDEX ix_credentials_short_name ON credentials (short_name);
CREATE INDEX ix_lti_tickets_expires_at ON lti_tickets (expires_at);
CREATE INDEX ix_lti_links_assignment_id ON lti_links (assignment_id);
CREATE INDEX ix_lti_scores_state_link_id_due_at ON lti_scores (state, link_id, due_at);
CREATE INDEX ix_lti_scores_enrolment_id ON lti_scores (enrolment_id);
CREATE INDEX ix_sent_forms_expires_at ON sent_forms (expires_at);
CREATE INDEX ix_problem_versions_version_id ON problem_versions (version_id);
CREATE INDEX ix_links_expires_at ON links (expires_at);
CREATE INDEX ix_links_enrolment_id ON links (enrolment_id);
CREATE INDEX ix_sign_ins_user_id ON sign_ins (user_id);
CREATE INDEX ix_sign_ins_expires_at ON sign_ins (expires_at);
CREATE INDEX ix_sign_ins_enrolment_id ON sign_ins (enrolment_id);
CREATE INDEX ix_tokens_user_id ON tokens (user_id);
CREATE INDEX ix_users_folded_name ON users (folded_name);
CREATE INDEX ix_enrolments_folded_name ON enrolments (folded_name);
CREATE INDEX ix_help_uses_user_id_id ON help_uses (user_id, id);
CREATE INDEX ix_help_uses_enrolment_id_id ON help_uses (enrolment_id, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',1);
INSERT INTO "sqlite_sequence" VALUES('tokens',7);
INSERT INTO "sqlite_sequence" VALUES('users',6);
INSERT INTO "sqlite_sequence" VALUES('courses',2);
INSERT INTO "sqlite_sequence" VALUES('enrolments',6);
INSERT INTO "sqlite_sequence" VALUES('audit_entries',14);
INSERT INTO "sqlite_sequence" VALUES('assignments',3);
INSERT INTO "sqlite_sequence" VALUES('problems',3);
INSERT INTO "sqlite_sequence" VALUES('attempts',4);
INSERT INTO "sqlite_sequence" VALUES('marks',6);
INSERT INTO "sqlite_sequence" VALUES('grade_changes',5);
INSERT INTO "sqlite_sequence" VALUES('help_uses',1);
INSERT INTO "sqlite_sequence" VALUES('exercises',1);
INSERT INTO "sqlite_sequence" VALUES('exercise_versions',2);
INSERT INTO "sqlite_sequence" VALUES('lti_platforms',1);
INSERT INTO "sqlite_sequence" VALUES('lti_links',1);
COMMIT;
