BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0018');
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
	created_at DATETIME NOT NULL, help TEXT DEFAULT 'with_solution' NOT NULL, on_paper BOOLEAN DEFAULT 0 NOT NULL, released BOOLEAN DEFAULT 0 NOT NULL, time_limit INTEGER, section_dates TEXT DEFAULT '[]' NOT NULL, 
	CONSTRAINT fk_assignments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT uq_assignments_course_id_slug UNIQUE (course_id, slug)
);
INSERT INTO "assignments" VALUES(1,1,'hw','1adb2033cf0a3c9b32ce8037','Homework',NULL,'2030-01-11 12:00:00.000000',NULL,0.0,3,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution',0,0,NULL,'[{"section":"1\u73ed","opens":null,"due":"2030-01-12T12:00:00+00:00","closes":null}]');
INSERT INTO "assignments" VALUES(2,1,'own','7ad7bbbc89dc5d4203d754d3','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution',0,0,NULL,'[]');
INSERT INTO "assignments" VALUES(3,1,'words','bd7f2efa23c84c6fe5234e7b','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution',0,0,NULL,'[]');
INSERT INTO "assignments" VALUES(4,1,'quiz','78d4229bd067bf3a3c298179','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution',0,0,20,'[]');
INSERT INTO "assignments" VALUES(5,1,'exam','bc866824a4cc73bb2199f83c','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution',1,0,NULL,'[]');
INSERT INTO "assignments" VALUES(6,2,'hw','ce09d051ff028ac065d56f5a','Homework',NULL,NULL,NULL,0.0,NULL,'best','mistakes','after_close','2030-01-10 12:00:00.000000','with_solution',0,0,NULL,'[]');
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
	config TEXT, worksheet TEXT, collected_at DATETIME, 
	CONSTRAINT ck_attempts_one_owner CHECK ((user_id IS NULL) <> (enrolment_id IS NULL)), 
	CONSTRAINT fk_attempts_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE, 
	CONSTRAINT fk_attempts_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "attempts" VALUES(1,NULL,3,1,1,1,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'5bf0654cb910e9277d81411abee57824','{"h":[1,-1],"y":2,"z":"\uff3b1\uff0c\uff0d1\uff3d"}',NULL,NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(2,NULL,4,1,1,1,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'94d975a723cc2b9d617ca2ad3c093ef3','{"h":[1,0],"y":100,"z":[1,-1]}',NULL,NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(3,4,NULL,NULL,NULL,NULL,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'64103a525ccb5082c57343f671719b88','{"h":[1,0],"y":3,"z":[1,-1]}','default','{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}',NULL,NULL);
INSERT INTO "attempts" VALUES(4,NULL,3,1,4,4,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'be05871d4f29f5615dfc259364b76b5f','{"z":["1","-"]}',NULL,NULL,NULL,'2030-01-10 12:00:00.000000');
INSERT INTO "attempts" VALUES(5,NULL,3,1,5,5,'2030-01-10 12:00:00.000000','ta','mlp-forward',1,'5bf0654cb910e9277d81411abee57824','{"h":[1,-1],"y":2,"z":[1,-1]}',NULL,NULL,'{"config":{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"},"asked":["z","h","y"],"decimals":3}',NULL);
INSERT INTO "attempts" VALUES(6,NULL,6,2,6,6,'2030-01-10 12:00:00.000000',NULL,'mlp-forward',1,'64103a525ccb5082c57343f671719b88','{"z":"[1, -1]","h":"[1, 0]","y":["3"]}',NULL,NULL,NULL,NULL);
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
INSERT INTO "audit_entries" VALUES(5,1,NULL,'hw','prof','assignment.created','{"slug":"hw","title":"Homework","opens":null,"due":"2030-01-11T12:00:00+00:00","closes":null,"section_dates":[],"late_penalty":0.0,"max_attempts":3,"time_limit":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","on_paper":false,"released":false,"problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0,"questions":[]}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(6,1,4,NULL,'prof','member.changed','{"section":{"from":null,"to":"1\u73ed; Lab A"}}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(7,1,NULL,'hw','prof','assignment.changed','{"section_dates":{"from":[],"to":["1\u73ed"]},"section_dates.1\u73ed.due":{"from":null,"to":"2030-01-12T12:00:00+00:00"}}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(8,1,4,'hw','ta','mark.changed','{"problem":"p","attempt":2,"step":"y","score":{"from":0.0,"to":0.5}}','The method is right.','2030-01-10 12:00:00.000000','user:2');
INSERT INTO "audit_entries" VALUES(9,1,4,'hw','ta','second_look.answered','{"problem":"p","attempt":2,"step":"y"}',NULL,'2030-01-10 12:00:00.000000','user:2');
INSERT INTO "audit_entries" VALUES(10,1,4,'hw','prof','extension.changed','{"extra_attempts":{"from":0,"to":1}}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(11,1,NULL,'hw','prof','step.voided','{"job":1,"problem":"p","step":"y"}','题目有误','2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(12,1,4,NULL,'prof','member.sign_in_link','{}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(13,1,NULL,NULL,'prof','token.issued','{"id":5,"name":"","scopes":["submit"]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(14,1,NULL,NULL,'prof','exercise.saved','{"exercise":"neuron","version":1}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(15,1,NULL,NULL,'prof','exercise.saved','{"exercise":"neuron","version":2}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(16,1,NULL,'own','prof','assignment.created','{"slug":"own","title":"Homework","opens":null,"due":null,"closes":null,"section_dates":[],"late_penalty":0.0,"max_attempts":null,"time_limit":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","on_paper":false,"released":false,"problems":[{"slug":"p","exercise":"neuron","points":10.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0,"questions":[]}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(17,1,NULL,'words','prof','assignment.created','{"slug":"words","title":"Homework","opens":null,"due":null,"closes":null,"section_dates":[],"late_penalty":0.0,"max_attempts":null,"time_limit":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","on_paper":false,"released":false,"problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0,"questions":[{"slug":"why","prompt":"Why is $h_2$ zero?","points":4.0,"rubric":[{"slug":"sign","text":"Notices the negative input","points":1.0},{"slug":"cuts","text":"Names the clipping","points":3.0},{"slug":"wrong","text":"Blames the bias","points":-2.0}],"model_answer":"ReLU clips whatever is below zero."}]}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(18,1,3,'words','ta','words.marked','{"problem":"p","question":"why","ticked":{"from":null,"to":["cuts"]}}',NULL,'2030-01-10 12:00:00.000000','user:2');
INSERT INTO "audit_entries" VALUES(19,1,NULL,'quiz','prof','assignment.created','{"slug":"quiz","title":"Homework","opens":null,"due":null,"closes":null,"section_dates":[],"late_penalty":0.0,"max_attempts":null,"time_limit":20,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","on_paper":false,"released":false,"problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0,"questions":[]}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(20,1,3,NULL,'prof','extra_time.changed','{"extra_time":{"from":0,"to":50}}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(21,1,NULL,'exam','prof','assignment.created','{"slug":"exam","title":"Homework","opens":null,"due":null,"closes":null,"section_dates":[],"late_penalty":0.0,"max_attempts":null,"time_limit":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","on_paper":true,"released":false,"problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0,"questions":[]}]}',NULL,'2030-01-10 12:00:00.000000','user:1');
INSERT INTO "audit_entries" VALUES(22,1,NULL,'exam','ta','papers.made','{"papers":2,"spares":0}',NULL,'2030-01-10 12:00:00.000000','user:2');
INSERT INTO "audit_entries" VALUES(23,2,NULL,NULL,'(LMS)','course.created','{"title":"Neural networks"}',NULL,'2030-01-10 12:00:00.000000',NULL);
INSERT INTO "audit_entries" VALUES(24,2,NULL,'hw','root','assignment.created','{"slug":"hw","title":"Homework","opens":null,"due":null,"closes":null,"section_dates":[],"late_penalty":0.0,"max_attempts":null,"time_limit":null,"keep":"best","feedback":"mistakes","solutions":"after_close","help":"with_solution","on_paper":false,"released":false,"problems":[{"slug":"p","exercise":"mlp-forward","points":12.0,"title":null,"introduction":null,"variant":"default","config":null,"ask":null,"decimals":null,"atol":null,"rtol":null,"weights":{},"follow_through":1.0,"questions":[]}]}',NULL,'2030-01-10 12:00:00.000000','user:6');
CREATE TABLE comments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	attempt_id INTEGER NOT NULL, 
	second_look_id INTEGER, 
	kind TEXT NOT NULL, 
	step TEXT, 
	score DOUBLE, 
	text TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	actor_key TEXT, 
	created_at DATETIME NOT NULL, 
	read_at DATETIME, 
	CONSTRAINT fk_comments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_comments_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE, 
	CONSTRAINT fk_comments_second_look_id FOREIGN KEY(second_look_id) REFERENCES second_looks (id) ON DELETE CASCADE, 
	CONSTRAINT uq_comments_second_look_id UNIQUE (second_look_id)
);
INSERT INTO "comments" VALUES(1,1,2,1,'changed','y',0.5,'The method is right.','ta','user:2','2030-01-10 12:00:00.000000',NULL);
CREATE TABLE courses (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	slug TEXT NOT NULL, 
	title TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	feed_length BIGINT DEFAULT 0 NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_courses_slug UNIQUE (slug)
);
INSERT INTO "courses" VALUES(1,'nn','Networks','Asia/Shanghai',1894276800000008,'2030-01-10 12:00:00.000000');
INSERT INTO "courses" VALUES(2,'neural-n-de43263a','Neural networks','UTC',0,'2030-01-10 12:00:00.000000');
CREATE TABLE credentials (
	user_id INTEGER NOT NULL, 
	password_hash TEXT NOT NULL, 
	short_name TEXT NOT NULL, 
	language TEXT, 
	CONSTRAINT pk_credentials PRIMARY KEY (user_id), 
	CONSTRAINT fk_credentials_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "credentials" VALUES(5,'$argon2id$v=19$m=19456,t=2,p=1$vMrp3PvIg7xt71w2V62aJw$MXdvkbRH+A0Gg56hNM1u9ABbK9xj1h5Lh8cwrHvcG+c','grace',NULL);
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
	dropped_at DATETIME, login TEXT, detached_user_id INTEGER, folded_name TEXT, extra_time INTEGER DEFAULT 0 NOT NULL, section TEXT, folded_details TEXT, 
	CONSTRAINT ck_enrolments_role CHECK (role IN ('instructor', 'ta', 'student')), 
	CONSTRAINT fk_enrolments_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_enrolments_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE SET NULL, 
	CONSTRAINT uq_enrolments_lms_id_course_id UNIQUE (lms_id, course_id), 
	CONSTRAINT uq_enrolments_user_id_course_id UNIQUE (user_id, course_id), 
	CONSTRAINT uq_enrolments_username_course_id UNIQUE (username, course_id)
);
INSERT INTO "enrolments" VALUES(1,1,1,'prof','instructor',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'prof',0,NULL,'prof');
INSERT INTO "enrolments" VALUES(2,1,2,'ta','ta',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'ta',0,NULL,'ta');
INSERT INTO "enrolments" VALUES(3,1,3,'ada','student',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'ada',50,NULL,'ada');
INSERT INTO "enrolments" VALUES(4,1,4,'bob','student',NULL,NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'bob',0,'1班; Lab A','bob');
INSERT INTO "enrolments" VALUES(5,2,NULL,'teacher-b81be8a7','instructor','Teacher',NULL,NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'teacher-b81be8a7',0,NULL,'teacher-b81be8a7 teacher');
INSERT INTO "enrolments" VALUES(6,2,NULL,'cy-example-77be091b','student','Cy Example','cy@example.edu',NULL,NULL,NULL,0,'2030-01-10 12:00:00.000000',NULL,NULL,NULL,'cy-example-77be091b',0,NULL,'cy-example-77be091b cy example cy@example.edu');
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
INSERT INTO "grade_changes" VALUES(3,1,1,4,1894276800000003,10.0,12.0,'graded','changed_mark','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(4,1,1,3,1894276800000004,9.0,12.0,'graded','void','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(5,1,1,4,1894276800000005,12.0,12.0,'graded','void','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(6,1,3,3,1894276800000006,NULL,16.0,'incomplete','words','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(7,1,3,3,1894276800000007,3.0,16.0,'graded','marking','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(8,1,4,3,1894276800000008,2.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
INSERT INTO "grade_changes" VALUES(9,2,6,6,NULL,12.0,12.0,'graded','attempt','2030-01-10 12:00:00.000000');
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
INSERT INTO "idempotency_keys" VALUES('enrolment:6','92346dcac49f1b9d03f2520cd7da3039','8487f29b768d9a430c09321d0320ce79',6);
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
INSERT INTO "jobs" VALUES(1,1,1,'regrade','done','prof','{"apply":true,"only_raise":false,"problem":"p","step":"y","restored":false,"fingerprint":null,"newest_attempt":0,"preview":null}',2,2,'4','{"remarked":2,"newly_marked":0,"kept_higher":0,"below_marker":0,"unfit":0,"raised":1,"lowered":1,"skipped":0}','2030-01-10 12:00:00.000000',NULL,0,NULL,'2030-01-10 12:00:00.000000','user:1');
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
	CONSTRAINT fk_links_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_issuer_user_id FOREIGN KEY(issuer_user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_issuer_enrolment_id FOREIGN KEY(issuer_enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_links_issuer_token_id FOREIGN KEY(issuer_token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "links" VALUES('bfb4c1ef8ac8acf7b651aefa144e98794d969327ee4f879e915cf9e5ccd313cf',4,4,'student','2030-01-10 12:10:00.000000','enter',1,1,1);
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
INSERT INTO "lti_courses" VALUES(2,'http://localhost:42017','a3107aac07ec','context 80285a8dcc24',1,'http://localhost:42017/courses/80285a8dcc24/members',NULL,'2030-01-10 12:00:00.000000','2030-01-10 12:00:00.000000',NULL,0,NULL,NULL);
CREATE TABLE lti_keys (
	generation INTEGER NOT NULL, 
	kid TEXT NOT NULL, 
	private_pem TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	listed_until DATETIME, 
	CONSTRAINT pk_lti_keys PRIMARY KEY (generation)
);
INSERT INTO "lti_keys" VALUES(1,'f22e36f37de599287d3c93c9798e7ee5','-----BEGIN PRIVATE KEY-----
MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQCsiFaYDSXdXfFc
Tbp8rA/piQVSjTi7XeEHaDG4RCLcFMjBcB5XwTXoI6o0ZxlG+QoKjo0kpGv//AH/
qA6w0sTZMYroe5Bv0A4Dac+lSpZDTnBoEzZrLr+VCT/As8ZReRUl6yqgEWImVk+e
zhBETc27ybCAxkB/BwwZ/CJ8WLWw+FZaHVS1YwRWRGj6Rm3paqxkq+2zHn9qYvC1
51D9BZkRHSc+WZMt8hfM0u7TknassWne8s2FgLxy7QwtsKe9SziI+vucIJasNJ5+
lwjt/SrACuoPjDyDAEiijjutgOd+GWGxj011uvZya4+DpjD8tBN2EFvVmWTeukOb
u6y/aI4TAgMBAAECggEAPqfkiqN7tMCA/nxb1RrHTJAuFqSijaiyJ/Z21+wmnLYP
kfAdlNDdusf4777hNx0JwHu0VjI/5l6meymU7DIeuqF7SKJW+cQc0rCCcAx+NUMv
HxybDqGTgZQyStD+nGfUfkjA2hB2DGYb1BgRYDzBEglUx+83TOpKQsWF4JJ2qSVs
SurkUof5wnTaDH2x+ph1jTNPCzOhj8SzENR29XvMZ3H/B05xFZgUFhqJAi94Bbz3
hHe86pB/DHLE4rgFqeCj+OQNAIDBxjy7DgW0o+MqabjkaJ1WlCIxxk9zPoE3DMfo
Yu8aim2HSqac0PeYfLcPdVd3+1D+KFCnDOaTdDDSwQKBgQDyDTi5MbMDsvGkSl7v
3YbTSpRNPJ6AKbd68C8fKf/zQw93pid59y36M/dsTxrmCJDPRijCmNe9B0uLaXBb
Y+ThfkOMEqlXbkrs0Q9IrbklppSYycK7SV22MTV1opP/iMUbpFFThMReQA6XzBPK
hFiEXdbRdwyyVBXWf3UM2gwULQKBgQC2eY/bIiVqSB/zOdiJOtjrBoyyHocWiSSW
q5CzIxr3xqua16RehvPbA30fQCNMQtYzJhePKMBM0Ag7m+1BZn9nX/4FCyr7W9/e
0yBKLDfRrL60uw4YfGbgJA9xIgZnP5oXS7heAF2UEHtZY4oJqVNA09ODdJFqErNn
4z/+sZlTPwKBgE8LlkyUOFuq4lK+nsZCV7dEka2vcCt2dB7HtPu+YYF1kuWF8zpX
SEJ/Gfva0XPxtCicRs9Vzo5ChZ8fbbvKoYIqE7D4nyiYMguoMg+P+/iZr8k9ikRT
LzFCXKzvzNkUNxpRzOUzZFVLIfjcglIOakG/y1lYQWMzJnaH5RevVWZ5AoGAaxWT
somrY1/IQDimNoJuYh6J2s3HgRYifrlYRYhIfzf75Pa/4ylXWiQF/ZzqGgrvIT0t
fjnwACPlcPXkmgjIo6XVsKgJJVGZY26K+HxSlZ3GnNFZSE1ZIhiHZ2EMWPMePqWV
ILUeNZImkSK1E05nKRgmfHKgE5u95S2blKAs1okCgYEA4IVVnX8R96So43ZcUWIM
oB8J+xbn731AvBAj3pnJ6rw3vOO0SoHX+cmlM3r1MHPBEmlt3cxD8dbztI3MbaD9
pGl+Obx7CFz94na9e6J2oVQSp8UbldzheeTeAAR7S75lxG3r6R5L/C1/ZHVSP5VN
KKqLPtzi+6f1KqpdrKp92Ko=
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
INSERT INTO "lti_links" VALUES(1,2,1,6,'6cacc5cd6735','Homework','{"slug":"hw","source_id":6}','{"scopes":["https://purl.imsglobal.org/spec/lti-ags/scope/lineitem","https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly","https://purl.imsglobal.org/spec/lti-ags/scope/score","https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"],"line_items_url":"http://localhost:42017/courses/80285a8dcc24/line-items?type_id=1","line_item_url":"http://localhost:42017/courses/80285a8dcc24/line-items/1d8ba18fae2c?type_id=1"}','http://localhost:42017/courses/80285a8dcc24/line-items/1d8ba18fae2c?type_id=1',NULL,NULL,0,NULL,'graded');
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
INSERT INTO "lti_platforms" VALUES(1,'http://localhost:42017','http://localhost:42017','38c039f699b1','http://localhost:42017/auth','http://localhost:42017/token','http://localhost:42017/jwks',NULL,'[]','["a3107aac07ec"]','[]');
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
INSERT INTO "lti_tickets" VALUES('ba7839f09f7b56ccb1bbb37d35ad7878a51324c81a5ff9e90691475543865430','login','{"platform":1,"nonce":"GebI51GZszet8lHtO6HKODaNhpwnck3IoSeI3k-2t8w","storage":null}','2030-01-10 12:10:00.000000');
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
	evidence TEXT, voids TEXT, changes TEXT, 
	CONSTRAINT fk_marks_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE
);
INSERT INTO "marks" VALUES(1,1,8.3333333333333337034e-01,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":1.0}}',NULL,NULL);
INSERT INTO "marks" VALUES(2,2,6.66666666666666629659e-01,'partial','y',' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.0,"read":[100],"cells":["wrong"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":1.0}}',NULL,NULL);
INSERT INTO "marks" VALUES(3,2,8.3333333333333337034e-01,'partial','y',' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.5,"read":[100],"cells":["wrong"],"mistake":null,"marker_score":0.0}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":1.0}}',NULL,'{"y":0.5}');
INSERT INTO "marks" VALUES(4,3,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"correct","score":1.0,"read":[3],"cells":["correct"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["key"],"weight":1.0}}',NULL,NULL);
INSERT INTO "marks" VALUES(5,1,0.75,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null,"voided":true}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":0.0,"voided_weight":1.0}}','[{"step":"y","restored":false,"only_raise":false}]',NULL);
INSERT INTO "marks" VALUES(6,2,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"wrong","score":0.5,"read":[100],"cells":["wrong"],"mistake":null,"marker_score":0.0,"voided":true}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["no-match"],"weight":0.0,"voided_weight":1.0}}','[{"step":"y","restored":false,"only_raise":false}]','{"y":0.5}');
INSERT INTO "marks" VALUES(7,4,1.66666666666666657414e-01,'partial',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"missing","score":0.5,"read":[1,null],"cells":["correct","missing"],"mistake":null,"unreadable":true},"h":{"status":"missing","score":0.0,"read":[null,null],"cells":["missing","missing"],"mistake":null},"y":{"status":"missing","score":0.0,"read":[null],"cells":["missing"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","blank"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["blank","blank"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["blank"],"weight":1.0}}',NULL,NULL);
INSERT INTO "marks" VALUES(8,5,8.3333333333333337034e-01,'partial','h',' skipped-activation ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"wrong","score":0.5,"read":[1,-1],"cells":["correct","wrong"],"mistake":"skipped-activation"},"y":{"status":"follow_through","score":1.0,"read":[2],"cells":["follow_through"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","no-match"],"weight":1.0},"y":{"key":[3],"expected":[2],"tolerance":[0.001],"rule":["own-earlier-values"],"weight":1.0}}',NULL,NULL);
INSERT INTO "marks" VALUES(9,6,1.0,'correct',NULL,' ','2030-01-10 12:00:00.000000',1,2,NULL,'{"z":{"status":"correct","score":1.0,"read":[1,-1],"cells":["correct","correct"],"mistake":null},"h":{"status":"correct","score":1.0,"read":[1,0],"cells":["correct","correct"],"mistake":null},"y":{"status":"correct","score":1.0,"read":[3],"cells":["correct"],"mistake":null}}','{"z":{"key":[1,-1],"expected":[1,-1],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"h":{"key":[1,0],"expected":[1,0],"tolerance":[0.001,0.001],"rule":["key","key"],"weight":1.0},"y":{"key":[3],"expected":[3],"tolerance":[0.001],"rule":["key"],"weight":1.0}}',NULL,NULL);
CREATE TABLE paper_entries (
	attempt_id INTEGER NOT NULL, 
	paper_id INTEGER NOT NULL, 
	actor_key TEXT, 
	CONSTRAINT pk_paper_entries PRIMARY KEY (attempt_id), 
	CONSTRAINT fk_paper_entries_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE, 
	CONSTRAINT fk_paper_entries_paper_id FOREIGN KEY(paper_id) REFERENCES papers (id) ON DELETE CASCADE
);
INSERT INTO "paper_entries" VALUES(5,1,'user:2');
CREATE TABLE paper_sheets (
	paper_id INTEGER NOT NULL, 
	problem_id INTEGER NOT NULL, 
	config TEXT NOT NULL, 
	asked TEXT NOT NULL, 
	decimals INTEGER, 
	CONSTRAINT pk_paper_sheets PRIMARY KEY (paper_id, problem_id), 
	CONSTRAINT fk_paper_sheets_paper_id FOREIGN KEY(paper_id) REFERENCES papers (id) ON DELETE CASCADE, 
	CONSTRAINT fk_paper_sheets_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE
);
INSERT INTO "paper_sheets" VALUES(1,5,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]',3);
INSERT INTO "paper_sheets" VALUES(2,5,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]',3);
CREATE TABLE papers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	assignment_id INTEGER NOT NULL, 
	code TEXT NOT NULL, 
	is_spare BOOLEAN NOT NULL, 
	edition TEXT NOT NULL, 
	CONSTRAINT fk_papers_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT uq_papers_assignment_id_code UNIQUE (assignment_id, code)
);
INSERT INTO "papers" VALUES(1,5,'MX7-MCP',0,'71f66562ab7ef59fb6741014ae0661ed');
INSERT INTO "papers" VALUES(2,5,'9WE-9PP',0,'71f66562ab7ef59fb6741014ae0661ed');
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
	voided TEXT NOT NULL, title TEXT, introduction TEXT, questions TEXT DEFAULT '[]' NOT NULL, 
	CONSTRAINT fk_problems_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT uq_problems_assignment_id_slug UNIQUE (assignment_id, slug)
);
INSERT INTO "problems" VALUES(1,1,'p',0,'073bff4704733535f47dc23c9948cce1','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'["y"]',NULL,NULL,'[]');
INSERT INTO "problems" VALUES(2,2,'p',0,'8289605db0f528571a05b04f0fe53ba2','neuron',10.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL,'[]');
INSERT INTO "problems" VALUES(3,3,'p',0,'93410778c6a007296109637c949e638c','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL,'[{"slug":"why","prompt":"Why is $h_2$ zero?","points":4.0,"rubric":[{"slug":"sign","text":"Notices the negative input","points":1.0},{"slug":"cuts","text":"Names the clipping","points":3.0},{"slug":"wrong","text":"Blames the bias","points":-2.0}],"model_answer":"ReLU clips whatever is below zero."}]');
INSERT INTO "problems" VALUES(4,4,'p',0,'d56c04a348f0a1225d501a9ff62ef755','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL,'[]');
INSERT INTO "problems" VALUES(5,5,'p',0,'bf897e5e56d718cdbe5c2b0d80ca762c','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL,'[]');
INSERT INTO "problems" VALUES(6,6,'p',0,'408aad62ba6134564439e74c12ff30b0','mlp-forward',12.0,'default',NULL,NULL,NULL,NULL,NULL,'{}',1.0,'[]',NULL,NULL,'[]');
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
INSERT INTO "rate_windows" VALUES('words:user:3','2030-01-10 12:01:00.000000',1);
INSERT INTO "rate_windows" VALUES('enrolment:6','2030-01-10 12:01:00.000000',1);
CREATE TABLE regrade_findings (
	job_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	points_before DOUBLE, 
	points_after DOUBLE, 
	unfit TEXT NOT NULL, below_marker TEXT, 
	CONSTRAINT pk_regrade_findings PRIMARY KEY (job_id, enrolment_id), 
	CONSTRAINT fk_regrade_findings_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_regrade_findings_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "regrade_findings" VALUES(1,3,10.0,9.0,'[]',NULL);
INSERT INTO "regrade_findings" VALUES(1,4,10.0,12.0,'[]',NULL);
CREATE TABLE saved_answers (
	problem_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	assignment_id INTEGER NOT NULL, 
	course_id INTEGER NOT NULL, 
	answers TEXT NOT NULL, 
	saved_at DATETIME, 
	words TEXT NOT NULL, 
	words_saved_at DATETIME, 
	boxes TEXT NOT NULL, 
	word_boxes TEXT NOT NULL, 
	is_pending BOOLEAN NOT NULL, 
	CONSTRAINT pk_saved_answers PRIMARY KEY (problem_id, enrolment_id), 
	CONSTRAINT fk_saved_answers_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE, 
	CONSTRAINT fk_saved_answers_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_saved_answers_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_saved_answers_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE
);
INSERT INTO "saved_answers" VALUES(4,3,4,1,'{"z":["1","-"]}','2030-01-10 12:00:00.000000','{}',NULL,'{}','{}',0);
CREATE TABLE second_looks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	course_id INTEGER NOT NULL, 
	attempt_id INTEGER NOT NULL, 
	step TEXT NOT NULL, 
	text TEXT NOT NULL, 
	asked_at DATETIME NOT NULL, 
	answered_at DATETIME, 
	CONSTRAINT fk_second_looks_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_second_looks_attempt_id FOREIGN KEY(attempt_id) REFERENCES attempts (id) ON DELETE CASCADE, 
	CONSTRAINT uq_second_looks_attempt_id_step UNIQUE (attempt_id, step)
);
INSERT INTO "second_looks" VALUES(1,1,2,'y','请再看一下','2030-01-10 12:00:00.000000','2030-01-10 12:00:00.000000');
CREATE TABLE sent_forms (
	digest TEXT NOT NULL, 
	reply TEXT, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sent_forms PRIMARY KEY (digest)
);
INSERT INTO "sent_forms" VALUES('ef0be9a08f589a046a94ac8d62a0cc857999ac19188067dd5914af90cfde9c1a','gAAAAABrNHlYm7mWJ-RjBIUVFUyRU9ovVtbVBtiY69JiNHECZc83eildS0WeOBj02imsw2cIiIL2nxYeABfqP95M_BVZFhT77tU21QotFkOOKJyy4QOVJ32B4Q9R1ql0KooAre2E86nP-ivZXrYf4zTv-cR0lTm8u2j5rY47GWzlxrFnywWea2_robdtWJ0sqpUUlWn8SIzv3Q6mEGtjnu38mTHfyet1OhzfHkp3bUEp3KxMBd26bUg20D9xktyX2KcB_uN1yVQZwrbIwdv_yWPeSg3aARk-BDZRRI93Q3CInYWTZVhHENdDb8vOt4Ou9iMppL3_w_-nmtODQqvubzoXDA4inRy9xm4Omg3Z_rsICgWNQeBOmSFdZqQGWLlC0mhTEIF6lCh8MPxPh_YHmoSu4aPaKWyFA5D5GRzRrxDT2GLAFIr9DCTeAYh_9gxsPUyuTVHDx2dHIIJAk-OeO60LFycPFZIj7mr-3hAj2JvTGlCsqcCqnfK5L2ubDYm9qc8FUv2I15vgZDJwPW-oYRH8QtJYTnM2XQv8Eg4nl4Oo84XXLCE1q-94xNL0lNKoRPEi1a3R-arNesIt7GJ002xeyviMbU2f7LY8RXjG_ViXW3GJAHaLiKFiEkrwhla6HLbV_G3ZKeYxAhVJqjdAo4jyUEMZtpfbbXwkMk8StbIK8I7-s9mHdatNPF52T_RsiVDU-2sjFgWK4pekoTd2aNXubLCjoltm2si0eGbHeNvGpe087rx5tYag2YoIxFw8QL-u3O3ODX309txkSEn9_dyo23Sz98MxtcSI0hwoSP_PiVwJl6u_AGKkY-lMc8jB02YcWYWIdOHaBeE6biEIONpQvjBiXI_w_rW2BZIf5IN3Tx_g4luR4-845vYjytxELjLky_yrYJvo7zSzccUVrvppv8IPIsrnvlypFrS3aiimnhzKT63a0mJOVpfncwVE0cetLV9z-fkNtnzq7JzunchVotEX8474Q614NZXzYUHhXCJBfpHvLGRy_Bnqr2ho3ll9yFjKlz8s0fgxWTunvM9NzPAMstX38wr5C-eTYPkNpvDV0TXqriMd3OC_yeNQfrYfBuy1JtDoMhiSF88tqag-2ekVE4Vh6wbMbMeH46y4JP1_swG0aWQkr8V-kj6INGRv7osH8FOeaduv2S2ihUYP87_jiKQtxaX8LRVBEDGe3jo2feD_Shb-KBFuXxeO0-KEQk_eECKdOCpiROMdZPaqV4Ga9FImg316JjPJNaSrruC1XXPunb3U_h5ZA9MzKTpHESEmy82AQE3dpzeMWEjZldgRZBDDRlV64ObWrSQMkRPTccrpZsyXdk995Vp6hdef51xp9K267OgkHJSdSeVwtUs0wm6a3VPjbBOsm2vDT_rnTOyhNApZwKw7_N7c9WZRdN8UAtFFQsTFqH_fa5Ay9k6pYrzB8deNyPhHR_cD1Z4vHMdTHt2gn69AhFyfjDUHY4ZCBnKrlWVvBW1pxQtWljItdBzyCzVufjdd17dPKk0EdjhHFcah0NQ9YT8Ejk_VIA7OdLCCStSUAyQgGv8MgclO-n0UtfudR5O0esXNL2lgJzGvZaiqPdv6C056kmchir6LRpEFCDq2hu_7RrQK_iXIsF7vmLYlRq4E4bKx89_jWDIZflTPTdJlEEHf_pUJ9XdT7-ELZfie7R-v72AEdndH9FO0oxoOnKhh5NBDXtxhRq6jeHFfbbisiDWio3WbX1gx3-nd7CD8U9l8Hiv0oQoAAjjK3dFeOijAnfo8WNoocdpTgAIqn_oiBQ3hH0m8Ur_lMtKYEP7A80Y6bpNpHNA9VQDVF5FDwLHCnDiBJqtpnLJH88oOvRj0cWXc_NEwjJfWznNLZ2RopKb47hwedQgF4Mx4FwCDSqRdAQgMJfsiXps-bt85RNj5h1lTdasQn_sH5hZ6e4sYs2gTRTyhIW5iMdxkO9gpz5nkqqFm6vihv0q9nsgE8Ir9qrlK08yfDUhrcnNBmhx5H2nE4BrfoSJ6zg6Qo--rf6cI6ZNTAlIfAyRErmkfNwNSZVlz5x0kpMqd2P7yx4FU_tki--YERmFHBNXO6_5rQXET_CRow2DQ8pzyFXwcwNdy13oEi70r6UnHDjkb-Jh_rxbT7G7dvG2kTY2JIsE9AIPEpycQhB-DxW0X-aIzzOeFAfYWbq5edmA2pYQujE8jvNdpIE6YEaHkyCcfAbDj3gq55FkQ1VflkDxmUUlo0nCmSKrYZSCsyK7ZwAA5UWcnuu_KqyqpDNqnHt6ym37LcRerKO2HdMpib37FqNY9HdX1LardkmgjgOEzkQ-09l5bzjcMk9dvuhwE_rVFSVDRxYwtehS597u6-b4BroXwl5hObsUTNcRVcGukPNf9mX1zgk0eUhDLPOEyy5CQZxsRP8kqedluQO69OpfnTEW1iPuDEsj-172B_Fz0zr326Gq0FuMyKHDoXbrMquBJZPvyMXZDnx6xZ9yJJm8STu0UZqGv2J8gcO2M-ypxrl_8ED7I1xmB77Asxt3lI3bC3cOxRxfWtkmP6pN-e3QjMWoTEbvBe97B3HcS_LsxeiNUUf-b2zPy3QSuoeacFMkKN0cVFDbeFWpxk3Mc9zqpIOBzeAP4Ux-crlrDqSD1kDqpA2s1YfZFy3wdYeu9pJnJiyzght4xrPvMYd9OOQ9zu7NKYCaW8WT06B4JI-3z9qkC11gnrOsJuvE-iJ99f5n1ps7p91fzbo9W7p8kamAAp2bOmm6pAetE4nxGNg6IRVFgnFQmwZ_eZa7lcGXNruX8cHfpbzg_4v57uPMkXFZ4DzIdxeYzgjrrevOrIVE-9YGhfzYtQo9yqPg_TTywC7KkfdjovkL-p12dkq0mCy8o5goUjpBB3J_abzcyU573s4zpCKfEt3rZQTv8NggzWCRDY5ohC-K6UbGvm8vnZBe8np-Mt-S0453SzY63qcTmeHrN_qQchWABgHG_QDuZcwbXacAXgV5ZRAz5x2yErKnbbhv9HVTzPU1lh15ofbdoxrI8uEHdmi7DdFPgAK90omkkLZgetA69mNogc3MR7wUdz2St6K6gkLMsOMSn-Bitu6Vk1QD6Lw6unrljMfjW0333Wv13AgpEpwzcyWy9gArgmACjIeHBjxcZ1CQXLMCuSXLc0sBoeQ90fH12XT3Y9sAQWZ7wYrfJ1gPCELuclJdzJkkK0nxH9Mv-9d-e4tRRqdVplVbF61VrDvoOb4XudZyy5hbv0r7aQyV_twsaypWJ-7LrlbK4q2raJR7zyupPy-BS6kXr6k0Y8jYYeLnARDf19xcDEqKqBvIsmlClipLTaERWCp-GnlZxmkbqJRFvCypcKFDcZJ4IbX6qKdB6uxjdLBVgzSF-foD5zcHYq1-ZqSlWvVsfPfAj4RKKhleZkHc8xmGwWWHQIYZBXUyStOmJ-3zx4I4_OZW5tCLmfgiQCphsFsJde_9dcbV1AYpxfQAVz7665NpSlSKK_qzBOWWirCDI8qlVvyo1E6JmKiWEdsba1GEk36v_XHj7Yuy9jfHoYzynmaTYChG87kU-ZjAyiZa5G6OVbtrrPH-n62-I2-SkqCaXULKawKd4946zs9bKMXj05Ch47zdTpL4r0U_BZf43ZOVeoMRkdsleP8MG0tB7pnBVg8OjPkoVb2xHk_wJ-8EPHdb5rN72PocbMrusz6gTwJ6PFaFfQ327QG5Lr5hhIf2rRvvymFDvY_1-Bwccj0q_Xr9H2K7KFIWSSls0NDJSDqt6hTNZ7aLPBICy_LdQvkXpqCp6Kzq-TdRls_h7sHh7OeXk3USPiw_YlqSZX3fme-Llf456tZQyVu-H0j48lxbN6hf7bosdeSSI86FNzOyPUT4dAZYx8y-8yjojZ2YJO5B_0gDjHKjM7YpI5eyiC-oayph-F4oGB-JlLSq3J-W8zEjNB4xhzQJF9SISgBWN_SYXt7WU4itHKBt8tslX-k18J_Tfv7hTVn-cLe387Uj6cFfDchutkb76RdpaOxtMCMG-gBKHVIBljSCDvOKspKHx8w33yKBrKsX8WHOpJZksgpxjJ94-MGH3JewWcx9DJh0OtlSrtEtOJVsyTmSPX9k6HBpD_6ur4OPr85UAiDKs3DuYkNwRz1JNPFl6_Y8EtF5h0u5yNEnYOGqv0t1MrN_tiaa9Y3noauW5sSAHUPSMKvbOYYNLXHM-6oOo2Ikk0AII01DBawB2XyiTt4PBPjywTzt4YY1cbt675jCNBFXqJr7qcReHwigsV8nuAXqWDrjZ-_BHamEscAwTf0-4dX7MY_vHlcYilSPeRH2DULOn9XauhWKJie4jADxo-JZWZ05oWMUdJvoZ190kI2Dg-c-h263Mwo3Zl-1qoOgkR2APcMEGBbexK203taCjpCbprNNBEBa-H4B60lcUO_4bEAFQ1Hati4CC51NLGcyrL5BOeh0WpCVbHh1zMmmA27FPhDWrYL0md04w62IDo1EXV7yLdOaFNdAGs4dRzN_s-hsfszk0vv4t5isj3mihVTBaitTwXstLC4VUR19Ucv15AVTyi-fK6V8yeZ5bm3e5o1Jb3HudFjxQkR1qLRYeIuNVETt6GKUda1ZJcYXwiF4l_x-Pun6PWJ6aubrlcfL6JLa2x6NlGg32sGbiOjS3UGh9UI-tSrlugwhZs4sLanyXN11XNfdAf0_-98H0_wSVromeTjt4V6_VrPpOq1kkmjR-mAsS7UYTHQwZ4HYpWP2BRWyIJADsKzWDwJ8fnw-HedWO_6N0OwW_wxqkrNuELIa2gUS0nziVmPSkHAg8gLSNRZX-RbTh8YTGYiJtFho2u-OtzEcgJswrZDDEnTp7_-7IeEfyBfyZPp5elVkiF8y3c7B-4hAVlZhbkS31mbIkDEmUip_Z6pRV6rTvL0KWqZlfMlXsYoRfKCKD1pVPlLvtJM4X7gwhkDmZesVpcgBr_PfZJh1MmLoW2FfNJjJs-uoC5o2-Dgh5nVa8iqIt4JCmoGAZYUh3XaOBuFG8bouI','2030-01-17 12:00:00.000000');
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
	CONSTRAINT fk_sign_ins_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_issuer_user_id FOREIGN KEY(issuer_user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_issuer_enrolment_id FOREIGN KEY(issuer_enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sign_ins_issuer_token_id FOREIGN KEY(issuer_token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "sign_ins" VALUES('30592abfa35e6f8d4379d855513ec7880012becc43f55293f64d0fa91289a7e8',5,NULL,NULL,'2030-01-17 12:00:00.000000',NULL,NULL,NULL,NULL);
INSERT INTO "sign_ins" VALUES('3738c60b6ca3a6a376f376683780f882af0cbe7cfde05eb72e2120c1391ef593',NULL,5,'instructor','2030-01-11 00:00:00.000000','{"platform_id":1,"deployment":"a3107aac07ec","launched_as":null}',NULL,NULL,NULL);
INSERT INTO "sign_ins" VALUES('a717a83fac924319e058628cc7ee7091656fd0a56980633f267f959ab9488fe5',NULL,6,'student','2030-01-11 00:00:00.000000','{"platform_id":1,"deployment":"a3107aac07ec","launched_as":null,"opened":[6]}',NULL,NULL,NULL);
CREATE TABLE site_secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_site_secrets PRIMARY KEY (name)
);
INSERT INTO "site_secrets" VALUES('secret_key','utbrT3R4v_hSj4mYidU4UfOSa86Mmj2IuyXg-80YVWmTvWWlQHEKw5E1OEFRfMaT');
INSERT INTO "site_secrets" VALUES('lti_links','Lo2tM2uVjv2karfEMScc5DMsaBxAylKfJUfjFX8l3lqqN23SEyqxKXFKrks3kLen');
CREATE TABLE sittings (
	assignment_id INTEGER NOT NULL, 
	enrolment_id INTEGER NOT NULL, 
	paper_id INTEGER NOT NULL, 
	named_paper_id INTEGER, 
	absent BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_sittings PRIMARY KEY (assignment_id, enrolment_id), 
	CONSTRAINT fk_sittings_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sittings_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sittings_paper_id FOREIGN KEY(paper_id) REFERENCES papers (id) ON DELETE CASCADE, 
	CONSTRAINT fk_sittings_named_paper_id FOREIGN KEY(named_paper_id) REFERENCES papers (id) ON DELETE SET NULL, 
	CONSTRAINT uq_sittings_paper_id UNIQUE (paper_id)
);
INSERT INTO "sittings" VALUES(5,3,1,1,0);
INSERT INTO "sittings" VALUES(5,4,2,2,0);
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
	announced_excused BOOLEAN DEFAULT 0 NOT NULL, has_words BOOLEAN DEFAULT 0 NOT NULL, extra_minutes INTEGER DEFAULT 0 NOT NULL, started_at DATETIME, finished_at DATETIME, summary TEXT, 
	CONSTRAINT pk_standings PRIMARY KEY (assignment_id, enrolment_id), 
	CONSTRAINT fk_standings_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_standings_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE
);
INSERT INTO "standings" VALUES(1,3,NULL,NULL,0,0,NULL,NULL,9.0,12.0,0,0,0,NULL,NULL,NULL);
INSERT INTO "standings" VALUES(1,4,NULL,NULL,1,0,NULL,NULL,12.0,12.0,0,0,0,NULL,NULL,NULL);
INSERT INTO "standings" VALUES(3,3,NULL,NULL,0,0,NULL,NULL,3.0,16.0,0,1,0,NULL,NULL,NULL);
INSERT INTO "standings" VALUES(4,3,NULL,NULL,0,0,NULL,NULL,2.0,12.0,0,0,0,'2030-01-10 12:00:00.000000','2030-01-10 12:00:00.000000',NULL);
INSERT INTO "standings" VALUES(5,3,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "standings" VALUES(5,4,NULL,NULL,0,0,NULL,NULL,NULL,NULL,0,0,0,NULL,NULL,NULL);
INSERT INTO "standings" VALUES(6,6,NULL,NULL,0,0,NULL,NULL,12.0,12.0,0,0,0,NULL,NULL,NULL);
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
	CONSTRAINT fk_tokens_course_id FOREIGN KEY(course_id) REFERENCES courses (id) ON DELETE CASCADE, 
	CONSTRAINT fk_tokens_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT uq_tokens_digest UNIQUE (digest), 
	CONSTRAINT fk_tokens_issuer_token_id FOREIGN KEY(issuer_token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
INSERT INTO "tokens" VALUES(1,1,'97889f32b8e64ee1e5c6f9f67c9108afe1e0c7283e61e4ea94e49acc71d2db79','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(2,2,'6f48167ee2ce728683d795630ceb060fef2b3fa08629d1977234017a22252010','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(3,3,'9eef6bffbf34d104ae1b3bfa74dbc8d6f274c251d592ca110105b0d4b01b65fd','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(4,4,'8ab42e80cc2e2966a9465184b9d685cecc8a76a5f1605322b7c02441bc515e89','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(5,1,'91420c0e01cf302748b4f1521efe3f6e07ebc3c1d9af90c24ba87a926e227427','',1,'["submit"]','2030-01-10 12:00:00.000000',NULL,1);
INSERT INTO "tokens" VALUES(6,5,'dbd4b39f8f0b79b73973407a344b61f7b6130b96aff41f97bc39b7409e7c8d2b','A script',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
INSERT INTO "tokens" VALUES(7,6,'3171c44a7ba97cebbcd8ce964f9da8baeb3005b6139153964f8e8cf5124654ab','',NULL,NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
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
INSERT INTO "worksheets" VALUES(3,3,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
INSERT INTO "worksheets" VALUES(4,3,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
INSERT INTO "worksheets" VALUES(5,3,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
INSERT INTO "worksheets" VALUES(5,4,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
INSERT INTO "worksheets" VALUES(6,6,'{"x":[2,1],"W1":[[1,-1],[-1,1]],"b1":[0,0],"W2":[[2],[1]],"b2":[1],"activation":"relu","output_activation":"none"}','["z","h","y"]','2030-01-10 12:00:00.000000',3);
CREATE TABLE written_answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	enrolment_id INTEGER NOT NULL, 
	assignment_id INTEGER NOT NULL, 
	problem_id INTEGER NOT NULL, 
	question TEXT NOT NULL, 
	text TEXT, 
	submitted_at DATETIME NOT NULL, 
	submitted_by TEXT, 
	ticked TEXT, 
	comment TEXT, 
	marked_at DATETIME, 
	claimed_by TEXT, 
	claimed_until DATETIME, 
	CONSTRAINT fk_written_answers_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_written_answers_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_written_answers_problem_id FOREIGN KEY(problem_id) REFERENCES problems (id) ON DELETE CASCADE
);
INSERT INTO "written_answers" VALUES(1,3,3,3,'why','斜率变了','2030-01-10 12:00:00.000000',NULL,'["cuts"]',NULL,'2030-01-10 12:00:00.000000',NULL,NULL);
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
CREATE INDEX ix_links_enrolment_id ON links (enrolment_id);
CREATE INDEX ix_links_expires_at ON links (expires_at);
CREATE INDEX ix_sign_ins_enrolment_id ON sign_ins (enrolment_id);
CREATE INDEX ix_sign_ins_user_id ON sign_ins (user_id);
CREATE INDEX ix_sign_ins_expires_at ON sign_ins (expires_at);
CREATE INDEX ix_tokens_user_id ON tokens (user_id);
CREATE INDEX ix_users_folded_name ON users (folded_name);
CREATE INDEX ix_enrolments_folded_name ON enrolments (folded_name);
CREATE INDEX ix_help_uses_user_id_id ON help_uses (user_id, id);
CREATE INDEX ix_help_uses_enrolment_id_id ON help_uses (enrolment_id, id);
CREATE INDEX ix_written_answers_enrolment_id_assignment_id ON written_answers (enrolment_id, assignment_id);
CREATE INDEX ix_written_answers_problem_id_question_id ON written_answers (problem_id, question, id);
CREATE INDEX ix_written_answers_waiting ON written_answers (problem_id, question, id) WHERE ticked IS NULL;
CREATE INDEX ix_paper_sheets_problem_id ON paper_sheets (problem_id);
CREATE INDEX ix_sittings_named_paper_id ON sittings (named_paper_id);
CREATE INDEX ix_paper_entries_paper_id ON paper_entries (paper_id);
CREATE INDEX ix_saved_answers_is_pending_assignment_id_enrolment_id ON saved_answers (is_pending, assignment_id, enrolment_id);
CREATE INDEX ix_second_looks_course_id_answered_at_id ON second_looks (course_id, answered_at, id);
CREATE INDEX ix_comments_attempt_id_id ON comments (attempt_id, id);
CREATE INDEX ix_comments_course_id_id ON comments (course_id, id);
CREATE INDEX ix_enrolments_course_id_section ON enrolments (course_id, section);
CREATE INDEX ix_marks_attempt_id ON marks (attempt_id) WHERE score IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',1);
INSERT INTO "sqlite_sequence" VALUES('tokens',7);
INSERT INTO "sqlite_sequence" VALUES('users',6);
INSERT INTO "sqlite_sequence" VALUES('courses',2);
INSERT INTO "sqlite_sequence" VALUES('enrolments',6);
INSERT INTO "sqlite_sequence" VALUES('audit_entries',24);
INSERT INTO "sqlite_sequence" VALUES('assignments',6);
INSERT INTO "sqlite_sequence" VALUES('problems',6);
INSERT INTO "sqlite_sequence" VALUES('attempts',6);
INSERT INTO "sqlite_sequence" VALUES('marks',9);
INSERT INTO "sqlite_sequence" VALUES('grade_changes',9);
INSERT INTO "sqlite_sequence" VALUES('second_looks',1);
INSERT INTO "sqlite_sequence" VALUES('comments',1);
INSERT INTO "sqlite_sequence" VALUES('help_uses',1);
INSERT INTO "sqlite_sequence" VALUES('exercises',1);
INSERT INTO "sqlite_sequence" VALUES('exercise_versions',2);
INSERT INTO "sqlite_sequence" VALUES('written_answers',1);
INSERT INTO "sqlite_sequence" VALUES('papers',2);
INSERT INTO "sqlite_sequence" VALUES('lti_platforms',1);
INSERT INTO "sqlite_sequence" VALUES('lti_links',1);
COMMIT;
