/* Turns a bad access that the bounds check caught into an error. */
#include "exec/context.h"

/* "3, 4": the first `count` values. */
static mps_message list_of(const int64_t *values, int count) {
    mps_message list = {""};
    for (int k = 0, used = 0; k < count; k++)
        used += snprintf(list.text + used, sizeof list.text - (size_t)used, "%s%" PRId64,
                         k ? ", " : "", values[k]);
    return list;
}

static mps_status describe(const mps_fault *fault, mps_message *why) {
    const mps_view *view = &fault->view;
    if (view->space == (fault->on_device ? MPS_SPACE_HOST : MPS_SPACE_DEVICE)) {
        snprintf(why->text, sizeof why->text, "the view \"%.31s\" is out of reach of the %s",
                 view->label, fault->on_device ? "GPU" : "host");
        return MPS_ERROR_SPACE;
    }
    if (fault->size != mps_dtype_size(view->dtype)) {
        snprintf(why->text, sizeof why->text,
                 "the view \"%.31s\" holds %s, but was accessed as a type of %zu bytes",
                 view->label, mps_dtype_name(view->dtype), fault->size);
        return MPS_ERROR_TYPE;
    }
    int axes = MPS_MAX_RANK;
    while (axes > 1 && axes > view->rank && fault->index[axes - 1] == 0)
        axes--;
    snprintf(why->text, sizeof why->text,
             "the index (%.100s) is outside the view \"%.31s\" of extents (%.100s)",
             list_of(fault->index, axes).text, view->label, list_of(view->extent, axes).text);
    return MPS_ERROR_ARGUMENT;
}

void mps_fault_raise(mps_context *context, const mps_fault *fault) {
    if (!context) {
        mps_message why;
        describe(fault, &why);
        fprintf(stderr, "libmpsparse: %s\n", why.text);
        return;
    }
    pthread_mutex_lock(&context->ledger.lock);
    if (context->fault_status == MPS_SUCCESS)
        context->fault_status = describe(fault, &context->fault);
    pthread_mutex_unlock(&context->ledger.lock);
}

mps_status mps_fault_report(mps_context *context, const char *label) {
    const mps_status status = context->fault_status;
    if (status == MPS_SUCCESS)
        return MPS_SUCCESS;
    context->fault_status = MPS_SUCCESS;
    return MPS_FAIL(context, status, "\"%s\": %s", label, context->fault.text);
}
