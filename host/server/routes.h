/* The routes that ask a snapshot; docs/http-api.md describes each. They return false with the request's
 * error set, or true with its answer. A new one is a function here and a row in api.c. */
#pragma once

#include "server/request.h"

bool tw_route_info(struct tw_request *request);
bool tw_route_timeline(struct tw_request *request);
bool tw_route_span(struct tw_request *request);
bool tw_route_stats(struct tw_request *request);
bool tw_route_messages(struct tw_request *request);
bool tw_route_instants(struct tw_request *request);
bool tw_route_subjects(struct tw_request *request);
bool tw_route_query(struct tw_request *request);
bool tw_route_references(struct tw_request *request);
bool tw_route_diff(struct tw_request *request);
bool tw_route_check(struct tw_request *request);
bool tw_route_models(struct tw_request *request);
bool tw_route_control(struct tw_request *request);
bool tw_route_gauges(struct tw_request *request);
bool tw_route_table(struct tw_request *request);
bool tw_route_load(struct tw_request *request);
bool tw_route_object(struct tw_request *request);
bool tw_route_arrows(struct tw_request *request);
bool tw_route_lengths(struct tw_request *request);
bool tw_route_jobs(struct tw_request *request);
bool tw_route_flows(struct tw_request *request);
bool tw_route_hops(struct tw_request *request);
bool tw_route_services(struct tw_request *request);
bool tw_route_flame(struct tw_request *request);
bool tw_route_profile(struct tw_request *request);
bool tw_route_export(struct tw_request *request);
bool tw_route_export_preview(struct tw_request *request);

/* route_explain.c */
bool tw_route_histogram(struct tw_request *request);
bool tw_route_search(struct tw_request *request);
bool tw_route_explain(struct tw_request *request);
bool tw_route_findings(struct tw_request *request);
