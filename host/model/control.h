/* A decoder whose source can be controlled keeps that source's state as a document, under this name followed
 * by the source's. docs/control.md gives the fields. */
#pragma once

#define TW_CONTROL_DOCUMENT "control:"
