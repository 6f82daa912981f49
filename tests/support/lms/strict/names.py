"""Names from the 1EdTech specifications, spelled out apart from the tool's own copy."""

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DL = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
NRPS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"

SCORE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
LINE_ITEM = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem"
LINE_ITEM_READ = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly"
MEMBERS = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = (SCORE, LINE_ITEM, LINE_ITEM_READ, MEMBERS)

LIS = "http://purl.imsglobal.org/vocab/lis/v2/"
ROLES = {
    "student": [LIS + "membership#Learner"],
    "instructor": [LIS + "membership#Instructor"],
    "assistant": [LIS + "membership#Instructor", LIS + "membership/Instructor#TeachingAssistant"],
    "observer": [LIS + "membership#Mentor"],
    "test-student": [
        LIS + "membership#Learner",
        "http://purl.imsglobal.org/vocab/lti/system/person#TestUser",
    ],
    "site-admin": [LIS + "institution/person#Administrator", LIS + "system/person#Administrator"],
    "designer": [LIS + "membership#ContentDeveloper"],
    # Moodle's. Both launch as instructors.
    "manager": [LIS + "membership#Instructor", LIS + "system/person#Administrator"],
    "non-editing-teacher": [LIS + "membership#Instructor"],
}
# A roster leaves out those who are not enrolled, and Moodle's asks who may edit the course.
LISTED_ROLES = ROLES | {"site-admin": [], "manager": [], "non-editing-teacher": ROLES["student"]}
