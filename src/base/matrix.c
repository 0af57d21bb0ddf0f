#include "base/matrix.h"

#include <math.h>
#include <string.h>

void tx_matrix_append(double matrix[9], const double then[9])
{
    double product[9] = {0};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            product[i] += then[i / 3 * 3 + k] * matrix[k * 3 + i % 3];
    memcpy(matrix, product, sizeof product);
}

bool tx_matrix_invert(const double matrix[9], double inverse[9])
{
    double adjugate[9], determinant = 0, magnitude = 0;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const double *a = matrix + (row + 1) % 3 * 3, *b = matrix + (row + 2) % 3 * 3;
            int i = (column + 1) % 3, j = (column + 2) % 3;
            adjugate[column * 3 + row] = a[i] * b[j] - a[j] * b[i];
            if (row == 2) {
                determinant += matrix[6 + column] * adjugate[column * 3 + 2];
                magnitude += fabs(matrix[6 + column]) * (fabs(a[i] * b[j]) + fabs(a[j] * b[i]));
            }
        }
    }
    bool regular = fabs(determinant) > 1e-14 * magnitude;
    for (int i = 0; i < 9; i++) {
        inverse[i] = adjugate[i] / determinant + 0;
        regular &= isfinite(inverse[i]) != 0;
    }
    return regular;
}

void tx_matrix_apply(const double matrix[9], double x, double y, double point[2])
{
    double w = matrix[6] * x + matrix[7] * y + matrix[8];
    point[0] = (matrix[0] * x + matrix[1] * y + matrix[2]) / w;
    point[1] = (matrix[3] * x + matrix[4] * y + matrix[5]) / w;
}
