/* What container runtimes, CI runners and their tools wrap around a program's line. Text must be
 * padded. */
#pragma once

#include "cli/formats/json.h"
#include "cli/values/cursor.h"

/* Its slices are of the line, and empty for what it does not have. */
struct envelope {
    struct slice name;   /* of a container, a pod or a job */
    struct slice stream; /* in which lines continue each other */
    struct slice time;
    bool is_part; /* the line goes on in the stream's next one */
};

/* What GitHub's runner puts before each line, as a form. */
#define GITHUB_STAMP "9999-99-99T99:99:99.9999999Z "

ALWAYS_INLINE bool starts_with_github_stamp(struct slice text) {
    return text.bytes[strlen(GITHUB_STAMP) - 2] == 'Z' && starts_in_form(text, GITHUB_STAMP);
}

/* Removes one that is a prefix: of CRI, Compose, kubectl, stern, CloudWatch, GitHub or GitLab. */
bool envelope_take(struct slice *text, struct envelope *envelope);

/* Likewise for those that start with a time. */
bool envelope_take_stamp(struct slice *text, struct envelope *envelope);

/* Whether what follows a time makes it the stamp of CRI or of GitLab. */
bool envelope_stamp_goes_on(struct slice rest);

/* For a text with no tab. It is quick, and may err to yes. */
bool envelope_may_lead(struct slice text);

/* The line inside the object just scanned, if that is of Docker's file. If not, it has no bytes. */
struct slice envelope_of_docker(const struct json_scanner *json, struct envelope *envelope,
                                struct arena *arena);
