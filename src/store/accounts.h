#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fleet/access.h"
#include "store/database.h"

namespace runmeter {

/// The numbers are stored.
enum class Purpose : uint8_t { bearer = 0, session = 1, sign_in = 2 };

struct Token {
  std::string id;  // no secret
  Purpose purpose = Purpose::bearer;
  Role role = Role::member;
  std::string name;
  std::string user;
  std::string project;
  std::string node;
  int64_t created_us = 0;
  std::optional<int64_t> expires_us;
  std::string parent;  // the token that a session came from, and ends with
};

/// Gives `token` its id, and returns its secret, which is not stored. Throws a Refusal if its fields do not fit its
/// role.
std::string create_token(Database& database, Token& token);
std::optional<Token> find_token(Database& database, std::string_view secret, Purpose purpose, int64_t now_us);
std::vector<Token> list_tokens(Database& database);
bool revoke_token(Database& database, const std::string& id);
void remove_expired_tokens(Database& database, int64_t now_us);
/// A code that signs a superuser in once, in place of earlier ones. Nothing if a superuser has a way in.
std::optional<std::string> create_first_sign_in(Database& database, int64_t now_us);

/// Completes a caller that has its role, user and project with the projects that it sees.
Caller with_projects(Database& database, Caller caller);
/// A token for a node that names none is bound to the first that it writes for.
Caller with_node(Database& database, const Caller& caller, const std::string& node);

struct Project {
  std::string name;
  bool is_public = false;
};

std::vector<Project> list_projects(Database& database);
void put_project(Database& database, const Project& project);
std::vector<std::string> list_members(Database& database, const std::string& project);
void add_member(Database& database, const std::string& project, const std::string& user);
bool remove_member(Database& database, const std::string& project, const std::string& user);
void add_project(Database& database, const std::string& name);

}  // namespace runmeter
