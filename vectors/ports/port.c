/* LinUCB with one model, in C. It keeps a Cholesky factor, so it passes the robust tier too.
 *
 *   cc -O2 -o port port.c -lm && exact-linucb check -- ./port
 *
 * Requests for these two algorithms hold only numbers and fixed words, so strstr can read them. */

#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 64
#define HAS(word) strstr(line, "\"" word "\"")
#define NUMBER(key) number(HAS(key) + sizeof key + 1, NULL)

static int d, has_radius;
static double alpha, lambda, delta, m2, noise;
static double R[MOST][MOST + 1]; /* R'R = V; column d holds z, where R'z = b */

/* The next number at or after `text`. */
static double number(const char *text, char **end) {
    return strtod(strpbrk(text, "-0123456789"), end);
}

static char *read_vector(char *text, double *a) {
    for (int i = 0; i < d; i++) a[i] = number(text, &text);
    return strchr(text, ']') + 1;
}

/* Rotate the row (a, reward), times the root of its weight, into R. */
static void update(double *a, double reward, double weight) {
    a[d] = reward;
    for (int j = 0; j <= d; j++) a[j] *= sqrt(weight);
    for (int i = 0; i < d; i++) {
        double r = hypot(R[i][i], a[i]), c = R[i][i] / r, s = a[i] / r;
        for (int j = i; j <= d; j++) {
            double upper = c * R[i][j] + s * a[j];
            a[j] = c * a[j] - s * R[i][j];
            R[i][j] = upper;
        }
    }
}

/* With R'y = a, predicted is y . z and variance is y . y. */
static double score(double *y) {
    double predicted = 0, variance = 0, growth = 0;
    for (int i = 0; i < d; i++) {
        for (int j = 0; j < i; j++) y[i] -= R[j][i] * y[j];
        y[i] /= R[i][i];
        predicted += y[i] * R[i][d];
        variance += y[i] * y[i];
        growth += 2 * log(R[i][i] / sqrt(lambda));
    }
    if (!has_radius) return predicted + alpha * sqrt(variance);
    double rho = sqrt(lambda) * m2 + noise * sqrt(2 * log(1 / delta) + growth);
    return predicted + fmax(1, rho) * sqrt(variance);
}

static const char *start(char *line) {
    d = (int)NUMBER("dimension");
    if (HAS("disjoint") || HAS("last") || d > MOST)
        return "{\"unsupported\": \"one model, ties to the first, and 64 features at most\"}";
    lambda = NUMBER("lambda");
    has_radius = HAS("self-normalized") != NULL;
    if (has_radius) delta = NUMBER("delta"), m2 = NUMBER("m2"), noise = NUMBER("noise");
    else alpha = NUMBER("alpha");
    memset(R, 0, sizeof R);
    for (int i = 0; i < d; i++) R[i][i] = sqrt(lambda);
    return "{\"ok\": true, \"supports\": [\"weights\"]}";
}

static void choose(char *text) {
    double a[MOST], top = 0;
    int choice = 0;
    printf("{\"scores\": [");
    for (int k = 0; *text != ']'; k++) {
        text = read_vector(text, a);
        double s = score(a);
        if (k == 0 || s > top) top = s, choice = k;
        printf("%s\"%.17g\"", k ? ", " : "", s); /* quoted, since JSON has no nan or inf */
    }
    printf("], \"choice\": %d}\n", choice);
}

int main(void) {
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        if (HAS("start")) {
            puts(start(line));
        } else if (HAS("choose")) {
            choose(HAS("actions"));
        } else {
            double a[MOST + 1];
            read_vector(HAS("action"), a);
            update(a, NUMBER("reward"), HAS("weight") ? NUMBER("weight") : 1);
            puts("{\"ok\": true}");
        }
        fflush(stdout);
    }
    free(line);
    return 0;
}
