BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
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
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_assignments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_assignments_course_id_slug UNIQUE (course_id, slug)
);
INSERT INTO "assignments" VALUES(1,1,'hw','9095392b6d184e3909861486','Homework',NULL,'2030-01-11 12:00:00.000000',NULL,0.0,3,'best','mistakes','after_close','2030-01-10 12:00:00.000000');
INSERT INTO "assignments" VALUES(2,2,'hw','d5459dd6d4ff7e41aad612d4','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000');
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
	config TEXT, 
	CONSTRAINT ck_attempts_one_owner CHECK ((user_id IS NULL) <> (enrolment_id IS NULL)), 
	CONSTRAINT fk_attempts_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "attempts" VALUES(1,NULL,3,1,1,1,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'5bf0654cb910e9277d81411abee57824','{"h":[1,-1],"y":2,"z":"\uff3b1\uff0c\uff0d1\uff3d"}',NULL,NULL);
INSERT INTO "attempts" VALUES(2,NULL,4,1,1,1,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'94d975a723cc2b9d617ca2ad3c093ef3','{"h":[1,0],"y":100,"z":[1,-1]}',NULL,NULL);
INSERT INTO "attempts" VALUES(3,4,NULL,NULL,NULL,NULL,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'64103a525ccb5082c57343f671719b88','{"h":[1,0],"y":3,"z":[1,-1]}','default','{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}');
INSERT INTO "attempts" VALUES(4,NULL,6,2,2,2,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'64103a525ccb5082c57343f671719b88','{"z":"[1, -1]","h":"[1, 0]","y":["3"]}',NULL,NULL);
CREATE TABLE audit_entries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	enrolment_id INTEGER, 
	assignment TEXT, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	details TEXT NOT NULL, 
	reason TEXT, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_audit_entries_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_audit_entries_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "audit_entries" VALUES(1,1,NULL,NULL,'prof','course.created','{"title":"Networks","timezone":"Asia/Shanghai"}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(2,1,2,NULL,'prof','member.added','{"role":"ta"}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(3,1,3,NULL,'prof','member.added','{"role":"student"}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(4,1,4,NULL,'prof','member.added','{"role":"student"}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(5,1,NULL,'hw','prof','assignment.created','{"slug":"hw","title":"Homework","opens":null,"due":"2030-01-11T12:00:00+00:00","closes":null,"late_penalty":0.0,"max_attempts":3,"keep":"best","feedback":"mistakes","solutions":"after_close","problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0}]}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(6,1,4,'hw','prof','extension.changed','{"extra_attempts":{"from":0,"to":1}}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(7,1,NULL,'hw','prof','step.voided','{"job":1,"problem":"p","step":"y"}','题目有误','2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(8,1,4,NULL,'prof','member.sign_in_link','{}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(9,1,NULL,NULL,'prof','token.issued','{"id":5,"name":"","scopes":["submit"]}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(10,2,NULL,NULL,'(LMS)','course.created','{"title":"Neural networks"}',NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "audit_entries" VALUES(11,2,NULL,'hw','root','assignment.created','{"slug":"hw","title":"Homework","opens":null,"due":null,"closes":null,"late_penalty":0.0,"max_attempts":null,"keep":"best","feedback":"mistakes","solutions":"after_close","problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0}]}',NULL,'2030-01-10 12:00:00.000000');
CREATE TABLE courses (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	slug TEXT NOT NULL, 
	title TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	feed_length BIGINT DEFAULT 0 NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_courses_slug UNIQUE (slug)
);
INSERT INTO "courses" VALUES(1,'nn','Networks','Asia/Shanghai',4,'2030-01-10 12:00:00.000000');
INSERT INTO "courses" VALUES(2,'neural-n-cc3b5d7f','Neural networks','UTC',0,'2030-01-10 12:00:00.000000');
CREATE TABLE credentials (
	user_id INTEGER NOT NULL, 
	password_hash TEXT NOT NULL, 
	short_name TEXT NOT NULL, 
	language TEXT, 
	CONSTRAINT pk_credentials PRIMARY KEY (user_id), 
	CONSTRAINT fk_credentials_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "credentials" VALUES(5,'$argon2id$v=19$m=19456,t=2,p=1$hVCmVZKC/UttmcemG5X9Vg$JGNM+enNCxeFtjYx93C+VCXqlTkZRaSRBRoRScVmzWE','grace',NULL);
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
	dropped_at DATETIME, 
	CONSTRAINT ck_enrolments_role CHECK (role IN ('instructor', 'ta', 'student')), 
	CONSTRAINT fk_enrolments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_enrolments_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE SET NULL, 
	CONSTRAINT uq_enrolments_lms_id_course_id UNIQUE (lms_id, course_id), 
	CONSTRAINT uq_enrolments_user_id_course_id UNIQUE (user_id, course_id), 
	CONSTRAINT uq_enrolments_username_course_id UNIQUE (username, course_id)
);
INSERT INTO "enrolments" VALUES(1,1,1,'prof','instructor',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "enrolments" VALUES(2,1,2,'ta','ta',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "enrolments" VALUES(3,1,3,'ada','student',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "enrolments" VALUES(4,1,4,'bob','student',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "enrolments" VALUES(5,2,NULL,'teacher-71ef5e15','instructor','Teacher',NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "enrolments" VALUES(6,2,NULL,'cy-example-aadd9d3b','student','Cy Example','cy@example.edu',NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL);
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
INSERT INTO "grade_changes" VALUES(1,1,1,3,1,10.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(2,1,1,4,2,8.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(3,1,1,3,3,9.0,12.0,'graded','void','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(4,1,1,4,4,12.0,12.0,'graded','void','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(5,2,2,6,NULL,12.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
CREATE TABLE idempotency_keys (
	owner TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	attempt_id INTEGER NOT NULL, 
	CONSTRAINT pk_idempotency_keys PRIMARY KEY (owner, "key"), 
	CONSTRAINT fk_idempotency_keys_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE
);
INSERT INTO "idempotency_keys" VALUES('user:3','first','23e4e57a471019b2f610d60aad6832fb',1);
INSERT INTO "idempotency_keys" VALUES('enrolment:6','d9ef96b04986e0e58f4245e174f1201d','7b8e13699715fbc70b99d3885ba2d9da',4);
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
	finished_at DATETIME, 
	CONSTRAINT fk_jobs_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_jobs_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES(1,1,1,'regrade','done','prof','{"apply":true,"only_raise":false,"problem":"p","step":"y"}',2,2,'4','{"remarked":2,"newly_marked":0,"kept_higher":0,"unfit":0,"raised":1,"lowered":1}','2030-01-10 12:00:00.000000',NULL,0,NULL,'2030-01-10 12:00:00.000000');
CREATE TABLE links (
	digest TEXT NOT NULL, 
	user_id INTEGER, 
	enrolment_id INTEGER, 
	role TEXT, 
	expires_at DATETIME NOT NULL, 
	kind TEXT NOT NULL, 
	CONSTRAINT pk_links PRIMARY KEY (digest), 
	CONSTRAINT fk_links_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "links" VALUES('d743285d7b4f50d9d5da1883ee8f50db44d7e1d2de9b9316e6a7397896beb8dc',4,4,'student','2030-01-10 12:10:00.000000','enter');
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
	reason TEXT, 
	CONSTRAINT pk_lti_courses PRIMARY KEY (course_id), 
	CONSTRAINT fk_lti_courses_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_courses_platform_id FOREIGN KEY(platform_id) REFERENCES lti_platforms (id) ON DELETE SET NULL, 
	CONSTRAINT uq_lti_courses_issuer_deployment_id_context_id UNIQUE (issuer, deployment_id, context_id)
);
INSERT INTO "lti_courses" VALUES(2,'http://localhost:46253','e3e4571772f4','context 9764d93992c8',1,'http://localhost:46253/courses/9764d93992c8/members',NULL,'2030-01-10 12:00:00.000000','2030-01-10 12:00:00.000000',NULL);
CREATE TABLE lti_keys (
	generation INTEGER NOT NULL, 
	kid TEXT NOT NULL, 
	private_pem TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	listed_until DATETIME, 
	CONSTRAINT pk_lti_keys PRIMARY KEY (generation)
);
INSERT INTO "lti_keys" VALUES(1,'273f619b09c48ee70da0d2e42c4581ae','-----BEGIN PRIVATE KEY-----
MIIEvwIBADANBgkqhkiG9w0BAQEFAASCBKkwggSlAgEAAoIBAQDnKG4LThLbl/+j
IV5BExbyEw7xEgjShfo28nP9pJaH8eapVNQoLY4n/Q38hBtUO6aBcnbD1dsx8j9/
az9OuaVkltEkM+FZZL1hd3CN4ZAe3uR3SabwuuuFqaV9tFJvMZkuIT14ELXafLaJ
S50MTRpyn6bpam1eB9x22N3sKF+TcEShGT97w3OI2MWxtm98JUajvamGX5FLKlR3
5yqQtfv26/085rH3TQ/y3SUqRodKu7u4Q3ZVs6VAH0CsXtlt6qKWWRnhcHjaxI4H
jChSIeveIBqobAmiXbNg5LZnZa53U5FViYqIBiRSlHkJ1xvKafxEyEp31X8t9mfM
w1PbIRfTAgMBAAECggEAWcVaQzqtWSmlBknhrF0JBrb/EQEjevq8CxXKlQET0rTP
kwhWIkpa0E3W3i/B20sVJWV6GSDW8QU2wrm4Ss8PG8r0at5ZEFnusEjt5bPpQAvo
5yir1AaLjAuvsOtULkmxRvhywkufDDxtuVErqwjQkh5NeI2z7pYX+PHM8bdWMs/k
bQQxzjJ9maSoJRJGeT1NVQ6oVNjheP5i15TPOCUusMaFIWTNm9K8xRhOXssqqbxZ
eDjXACibraDWgoMBiGWXfPr+770pglkmgoVcJaj7ziZoXj6Izy8E16yVO5T/smWc
dNI7vLBvgP8eK1dfYmFUaWxyseTjd0+sHoT5hnBFZQKBgQDze+hcwUvDV9hwgIXg
2v3KAJDMVuCVvl3+GkG6elpgFq2HU4SrqV79+dpZwUH5NBOvvCFUrp6qyc1KXUxO
73Ud48AKWOVbNlO9Pje81v7yHudAYc6oi3g1uADNTCz6Juap0qXCxpdIlgpa2GlW
XQmxosXJ1yIw7wfdXbjkT52clQKBgQDzClGh5LRfTk2/vOfrm9SisxkD1a2KG7LT
djeeJ68wvCCbvfELUn984Sgi87jWE7q1QEU+LuTHyS4/pAj9ehj2bTh56ws3ZYoJ
zjRP2bvrCQh6Ej3vYK0X7DJKijU/GvUJFOo42jhYXsEYXqVKfyMUGqA3VEGSgoMv
Bs9ps7LgxwKBgQDxhbrDr5Yoyo3PYx3qIzDWXONFXvRedbyk34TNpqrZYAV4FHep
FFQ/GMXofJSlz2urybFCYAjSH2W9W3jjYBLLuGx5lx7D8Mr2EK6XaqjwoYkAy0SE
2fw/RSu+ec6vwUDTujllUTsl7HePD9bFrXp9M5qBEh8/bQxfIKXUC8mrVQKBgQC6
Xx9aVlc6/oEAl4wBUO4uFckI98KsNbFcFztvPF9Lr/gRdgZx+EFrMf3lT6BeCaMT
esWeebdWvR+KDfAW8JpT3k2AsI1ZXbQM8OOMmBtSkQq/EV4NQsV5otat8m4ChlmB
LVivYCf1HDRWy71U80mjEQfrZeEiyJJwbXiARhzV4QKBgQDd7i7IySEOEJgyD6Jr
7gERCtIGdu2HL5uw53dn8vuNR7a8morFFHLggVP+MulOeJrhHNFlp9XDZQnolJmB
TLXW89PYcCndAIlwreYSyeeF6+KZ2ZHHAfKli2rlMq0xOAx3135i+MOLpKmJqgOy
xuwYc0xrOJ/A71gLKkwyH1a9sQ==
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
	reason TEXT, 
	CONSTRAINT fk_lti_links_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_links_platform_id FOREIGN KEY(platform_id) REFERENCES lti_platforms (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_links_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT uq_lti_links_course_id_resource_link_id UNIQUE (course_id, resource_link_id)
);
INSERT INTO "lti_links" VALUES(1,2,1,2,'19f3d40ea0ab','Homework','{"slug":"hw","source_id":2}','{"scopes":["https://purl.imsglobal.org/spec/lti-ags/scope/lineitem","https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly","https://purl.imsglobal.org/spec/lti-ags/scope/score","https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"],"line_items_url":"http://localhost:46253/courses/9764d93992c8/line-items?type_id=1","line_item_url":"http://localhost:46253/courses/9764d93992c8/line-items/0a2b6141f9ee?type_id=1"}','http://localhost:46253/courses/9764d93992c8/line-items/0a2b6141f9ee?type_id=1',NULL,NULL,0,NULL);
CREATE TABLE lti_members (
	enrolment_id INTEGER NOT NULL, 
	course_id INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	launched_at DATETIME, 
	CONSTRAINT pk_lti_members PRIMARY KEY (enrolment_id), 
	CONSTRAINT fk_lti_members_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_members_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_lti_members_course_id_subject UNIQUE (course_id, subject)
);
INSERT INTO "lti_members" VALUES(5,2,'teacher','2030-01-10 12:00:00.000000');
INSERT INTO "lti_members" VALUES(6,2,'cy','2030-01-10 12:00:00.000000');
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
INSERT INTO "lti_platforms" VALUES(1,'http://localhost:46253','http://localhost:46253','c931ffaa0f11','http://localhost:46253/auth','http://localhost:46253/token','http://localhost:46253/jwks',NULL,'[]','["e3e4571772f4"]','[]');
CREATE TABLE lti_scores (
	link_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	due_at DATETIME NOT NULL, 
	tries INTEGER NOT NULL, 
	reason TEXT, 
	sent_points DOUBLE, 
	sent_at DATETIME, 
	CONSTRAINT pk_lti_scores PRIMARY KEY (link_id, enrolment_id), 
	CONSTRAINT fk_lti_scores_link_id FOREIGN KEY(link_id) REFERENCES lti_links (id) ON DELETE CASCADE, 
	CONSTRAINT fk_lti_scores_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "lti_scores" VALUES(1,6,1,'sent','2030-01-10 12:00:00.000000',0,NULL,12.0,'2030-01-10 12:00:00.000000');
CREATE TABLE lti_tickets (
	digest TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	content TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_lti_tickets PRIMARY KEY (digest)
);
INSERT INTO "lti_tickets" VALUES('5a50a465a8a0e1f1acbcace6d3c7a64926ae0f33a4bfeb510c1db20480dfa621','login','{"platform":1,"nonce":"7e37qOTPnSuNeZK0tTiVIuZvN53H5zVYgC75NVLaCg0","storage":null}','2030-01-10 12:10:00.000000');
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
	evidence TEXT, 
	CONSTRAINT fk_marks_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE
);
INSERT INTO "marks" VALUES(1,1,8.3333333333333337034e-01,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,1,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":1.0}}');
INSERT INTO "marks" VALUES(2,2,6.66666666666666629659e-01,'partial','y',' ','2030-01-10 12:00:00.000000',1,1,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.0,"read":[100],"cells":["wrong"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":1.0}}');
INSERT INTO "marks" VALUES(3,3,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,1,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"correct","score":1.0,"read":[3],"cells":["correct"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["key"],"weight":1.0}}');
INSERT INTO "marks" VALUES(4,1,0.75,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,1,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":0.0}}');
INSERT INTO "marks" VALUES(5,2,1.0,'correct','y',' ','2030-01-10 12:00:00.000000',1,1,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.0,"read":[100],"cells":["wrong"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":0.0}}');
INSERT INTO "marks" VALUES(6,4,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,1,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"correct","score":1.0,"read":[3],"cells":["correct"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["key"],"weight":1.0}}');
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
	voided TEXT NOT NULL, 
	CONSTRAINT fk_problems_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT uq_problems_assignment_id_slug UNIQUE (assignment_id, slug)
);
INSERT INTO "problems" VALUES(1,1,'p',0,'4ab037cd42b23ce89118b643e7e3440e','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'["y"]');
INSERT INTO "problems" VALUES(2,2,'p',0,'b768bf8cd12a74f58ac5db71b04cd4e5','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]');
CREATE TABLE rate_windows (
	"key" TEXT NOT NULL, 
	ends_at DATETIME NOT NULL, 
	used INTEGER NOT NULL, 
	CONSTRAINT pk_rate_windows PRIMARY KEY ("key")
);
INSERT INTO "rate_windows" VALUES('user:3','2030-01-10 12:01:00.000000',1);
INSERT INTO "rate_windows" VALUES('user:4','2030-01-10 12:01:00.000000',2);
INSERT INTO "rate_windows" VALUES('sign-in account 5','2030-01-10 12:05:00.000000',1);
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
CREATE TABLE sign_ins (
	digest TEXT NOT NULL, 
	user_id INTEGER, 
	enrolment_id INTEGER, 
	role TEXT, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sign_ins PRIMARY KEY (digest), 
	CONSTRAINT fk_sign_ins_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "sign_ins" VALUES('2905d5d22aa2419fb52cb026eb0a3c6f8cb73c5d0489c38290c3d7eb1ac45228',5,NULL,NULL,'2030-01-17 12:00:00.000000');
INSERT INTO "sign_ins" VALUES('8c117c741ec631dcad13f7ad584975e299e929170cef01b2ab322e70942979f7',5,NULL,NULL,'2030-01-17 12:00:00.000000');
INSERT INTO "sign_ins" VALUES('6fceed518f89f6d9368d789f82992edd29cbd01bcdd09ca93774184b792d19f2',NULL,5,'instructor','2030-01-11 00:00:00.000000');
INSERT INTO "sign_ins" VALUES('36e55c7c8274bb28d5409e2f709630fc7d409bc40eb9b3a082d46529c0b1fba3',NULL,6,'student','2030-01-11 00:00:00.000000');
CREATE TABLE site_secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_site_secrets PRIMARY KEY (name)
);
INSERT INTO "site_secrets" VALUES('secret_key','zOwPri-_wt4Q_cg308McfucqNR8PL-WL3JXQ7V7tEoKiFbqidiUq7n0T6PtXTqwU');
INSERT INTO "site_secrets" VALUES('lti_links','on-hfC-xwpae1cqYcrn0kYq8F9k_IaAvLY-dO4-Vo4kr-8T7p32-oXCCfg1ayDuL');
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
INSERT INTO "standings" VALUES(2,6,NULL,NULL,0,0,NULL,NULL,12.0,12.0,0);
CREATE TABLE tokens (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	user_id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	name TEXT NOT NULL, 
	course_id INTEGER, 
	scopes TEXT, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT fk_tokens_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_tokens_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES(1,1,'d7e29f880889b16750874d7a9c9e454a6f80115f51728561e54c335fad9cb273','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES(2,2,'b39dd0eb745e26162608dd19eac1bcebf9ff5ed643b0b7960a3a1b58f61c99f1','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES(3,3,'44063721636f638bf23750fb44c861e420c97d2e16acff6ab3de97b4b54217e7','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES(4,4,'1cb6bbe0a81557ac84784d107fa88e2be57b8d1cf0b8668aa845a6d9639b05a4','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES(5,1,'6d9ecaa0031b55d0e931d1d4bc6c86d864dbe53d7a539b5919f67f89e48466e9','',1,'["submit"]','2030-01-10 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES(6,6,'2355d4e52b6391879e18748061528d4829d37aff0c2321bfb3ec8ba9f264f34d','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL);
CREATE TABLE users (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	username TEXT NOT NULL, 
	role TEXT NOT NULL, 
	made_by_operator BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT ck_users_role CHECK (role IN ('admin', 'instructor', 'student')), 
	CONSTRAINT uq_users_username UNIQUE (username)
);
INSERT INTO "users" VALUES(1,'prof','instructor',1,'2030-01-10 12:00:00.000000');
INSERT INTO "users" VALUES(2,'ta','student',1,'2030-01-10 12:00:00.000000');
INSERT INTO "users" VALUES(3,'ada','student',1,'2030-01-10 12:00:00.000000');
INSERT INTO "users" VALUES(4,'bob','student',1,'2030-01-10 12:00:00.000000');
INSERT INTO "users" VALUES(5,'grace','instructor',1,'2030-01-10 12:00:00.000000');
INSERT INTO "users" VALUES(6,'root','admin',1,'2030-01-10 12:00:00.000000');
CREATE TABLE worksheets (
	problem_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	config TEXT NOT NULL, 
	asked TEXT, 
	shown_at DATETIME NOT NULL, 
	CONSTRAINT pk_worksheets PRIMARY KEY (problem_id, enrolment_id), 
	CONSTRAINT fk_worksheets_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_worksheets_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE
);
INSERT INTO "worksheets" VALUES(1,3,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000');
INSERT INTO "worksheets" VALUES(1,4,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000');
INSERT INTO "worksheets" VALUES(2,6,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000');
CREATE INDEX ix_enrolments_course_id_id ON enrolments (course_id, id);
CREATE INDEX ix_tokens_user_id ON tokens (user_id);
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
CREATE INDEX ix_sign_ins_user_id ON sign_ins (user_id);
CREATE INDEX ix_sign_ins_expires_at ON sign_ins (expires_at);
CREATE INDEX ix_links_enrolment_id ON links (enrolment_id);
CREATE INDEX ix_links_expires_at ON links (expires_at);
CREATE INDEX ix_lti_tickets_expires_at ON lti_tickets (expires_at);
CREATE INDEX ix_lti_links_assignment_id ON lti_links (assignment_id);
CREATE INDEX ix_lti_scores_state_link_id_due_at ON lti_scores (state, link_id, due_at);
CREATE INDEX ix_lti_scores_enrolment_id ON lti_scores (enrolment_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('users',6);
INSERT INTO "sqlite_sequence" VALUES('tokens',6);
INSERT INTO "sqlite_sequence" VALUES('courses',2);
INSERT INTO "sqlite_sequence" VALUES('enrolments',6);
INSERT INTO "sqlite_sequence" VALUES('audit_entries',11);
INSERT INTO "sqlite_sequence" VALUES('assignments',2);
INSERT INTO "sqlite_sequence" VALUES('problems',2);
INSERT INTO "sqlite_sequence" VALUES('attempts',4);
INSERT INTO "sqlite_sequence" VALUES('marks',6);
INSERT INTO "sqlite_sequence" VALUES('grade_changes',5);
INSERT INTO "sqlite_sequence" VALUES('jobs',1);
INSERT INTO "sqlite_sequence" VALUES('lti_platforms',1);
INSERT INTO "sqlite_sequence" VALUES('lti_links',1);
COMMIT;
