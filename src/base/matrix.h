/* 3x3 matrices, rows first, that map points (x, y, 1). */
#pragma once

#define TX_IDENTITY {1, 0, 0, 0, 1, 0, 0, 0, 1}

/* `matrix` becomes the mapping that applies `then` after it. */
void tx_matrix_append(double matrix[9], const double then[9]);

/* False if the matrix is singular, or so nearly that rounding would decide its inverse. */
bool tx_matrix_invert(const double matrix[9], double inverse[9]);

void tx_matrix_apply(const double matrix[9], double x, double y, double point[2]);
